#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "array.h"
#include "sockets.h"
#include "text.h"

int
sockets_fail(struct sockets *sockets, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(sockets->why, sizeof(sockets->why), format, args);
	va_end(args);
	return -1;
}

static int
problems_tell(struct sockets *sockets)
{
	ARRAY_FOREACH(slot, &sockets->slots)
		if (slot->problem != NULL)
			text_append(sockets->why, sizeof(sockets->why), "%sdescriptor %d (%s) is %s",
			    sockets->why[0] != '\0' ? "; " : "inherited ", slot->fd, slot->name, slot->problem);
	return sockets->why[0] != '\0' ? -1 : 0;
}

/*
 * Gives each --listen a slot: the one that has its address, or a new one.  Of
 * the places that these take, the first goes to the first, and so on, so that
 * a server's numbering does not depend on what was inherited.
 */
static int
listens_place(struct slots *slots, const struct slots *listen)
{
	const size_t existing = slots->count;
	struct slot *chosen = calloc(listen->count + 1, sizeof(*chosen));
	size_t next = 0;

	for (size_t i = 0; chosen != NULL && i < listen->count; i++) {
		const struct slot *wanted = &listen->at[i];
		size_t at = 0;

		while (at < existing && !address_equal(&slots->at[at].address, &wanted->address))
			at++;
		chosen[i] = at < existing ? slots->at[at] : *wanted;
		chosen[i].name = wanted->name ?: chosen[i].name ?: "unknown";
		if (at < existing)
			slots->at[at] = (struct slot){ .fd = -1 };
		else if (ARRAY_PUSH(slots, ((struct slot){ .fd = -1 })) == -1)
			next = SIZE_MAX;
	}
	ARRAY_FOREACH(slot, slots)
		if (chosen != NULL && next != SIZE_MAX && slot->name == NULL)
			*slot = chosen[next++];
	free(chosen);
	return next == listen->count ? 0 : -1;
}

static bool
is_wanted(const struct socket_options *opt, const char *name)
{
	ARRAY_FOREACH(only, &opt->only)
		if (strcmp(*only, name) == 0)
			return true;
	return opt->only.count == 0;
}

static int
only_apply(struct sockets *sockets, const struct socket_options *opt)
{
	struct slots *slots = &sockets->slots;
	size_t kept = 0;

	ARRAY_FOREACH(only, &opt->only) {
		char names[512] = "";
		bool found = false;

		ARRAY_FOREACH(slot, slots) {
			found |= strcmp(*only, slot->name) == 0;
			text_append(names, sizeof(names), " %s", slot->name);
		}
		if (!found)
			return sockets_fail(sockets, "no socket is named '%.100s'; the names are:%s", *only, names);
	}
	ARRAY_FOREACH(slot, slots)
		if (is_wanted(opt, slot->name))
			slots->at[kept++] = *slot;
		else
			slot_release(slot);
	slots->count = kept;
	return 0;
}

static int
count_check(struct sockets *sockets, const struct socket_options *opt)
{
	const size_t count = sockets->slots.count;

	if (count == 0 && sockets->foreign != 0)
		return sockets_fail(sockets, "no listener: LISTEN_PID names another process, %d; a wrapper in between must exec", sockets->foreign);
	if (count == 0)
		return sockets_fail(sockets, "no listener was inherited; bind one with -l ADDRESS, such as -l 8080");
	if (count > SOCKETS_MAX)
		return sockets_fail(sockets, "too many sockets: the limit is %d", SOCKETS_MAX);
	if (count > 1 && (opt->dialects & EXPORT_STDIN))
		return sockets_fail(sockets, "--export stdin takes one socket, and there are %zu; pick one with --only", count);
	return 0;
}

int
sockets_backlog(const struct socket_options *opt)
{
	return opt->backlog != 0 ? opt->backlog : INT_MAX;
}

int
sockets_gather(struct sockets *sockets, const struct socket_options *opt)
{
	char text[ADDRESS_SIZE];

	if (sockets_inherit(sockets) == -1 || problems_tell(sockets) == -1 ||
	    (opt->from != 0 && sockets_take(sockets, opt->from) == -1))
		return -1;
	if (listens_place(&sockets->slots, &opt->listen) == -1) {
		sockets->slots.count = 0;
		return sockets_fail(sockets, "cannot take --listen: %m");
	}
	if ((sockets->slots.count > 0 && only_apply(sockets, opt) == -1) || count_check(sockets, opt) == -1)
		return -1;
	ARRAY_FOREACH(slot, &sockets->slots)
		if (slot->fd == -1 && slot_bind(slot, opt->mode, sockets_backlog(opt)) == -1)
			return sockets_fail(sockets, "cannot listen on %s: %s", address_format(&slot->address, text), slot->problem);
	return 0;
}

static int
slot_adjust(const struct slot *slot, const struct socket_options *opt)
{
	if (opt->blocking != BLOCKING_KEEP) {
		int flags = fcntl(slot->fd, F_GETFL);

		if (flags == -1 || fcntl(slot->fd, F_SETFL, opt->blocking == BLOCKING_ON ? flags & ~O_NONBLOCK : flags | O_NONBLOCK) == -1)
			return -1;
	}
	if (slot->origin == ORIGIN_BOUND)
		return 0;
	if (opt->backlog != 0 && slot->address.type != SOCK_DGRAM && listen(slot->fd, opt->backlog) == -1)
		return -1;
	return fcntl(slot->fd, F_SETFD, FD_CLOEXEC);
}

int
sockets_adjust(struct sockets *sockets, const struct socket_options *opt)
{
	char text[ADDRESS_SIZE];

	ARRAY_FOREACH(slot, &sockets->slots)
		if (slot_adjust(slot, opt) == -1)
			return sockets_fail(sockets, "cannot set up %s: %m", address_format(&slot->address, text));
	return 0;
}

void
sockets_release(struct sockets *sockets)
{
	ARRAY_FOREACH(slot, &sockets->slots)
		if (slot->problem == NULL)
			slot_release(slot);
	free(sockets->slots.at);
	free(sockets->names);
	sockets->slots = (struct slots){ 0 };
	sockets->names = NULL;
}
