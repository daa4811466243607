#include <sys/ioctl.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "net/gather.h"
#include "net/inherit.h"

static int
problems_tell(struct sockets *sockets)
{
	ARRAY_FOREACH(slot, &sockets->slots)
		if (slot->problem != nullptr)
			text_append(sockets->why, sizeof(sockets->why),
			    "%sdescriptor %d (%s) is %s",
			    sockets->why[0] != '\0' ? "; " : "inherited ",
			    slot->fd, slot->name, slot->problem);
	return sockets->why[0] != '\0' ? -1 : 0;
}

/* Takes out the existing slot that has this address, and leaves a gap. */
static struct slot
slot_claim(struct slots *slots, const struct slot *wanted)
{
	struct slot claimed = *wanted;

	ARRAY_FOREACH(slot, slots)
		if (claimed.fd == -1 &&
		    address_equal(&slot->address, &wanted->address)) {
			claimed = *slot;
			*slot = (struct slot){ .fd = -1 };
		}
	if (wanted->name[0] != '\0' || claimed.fd == -1)
		snprintf(claimed.name, sizeof(claimed.name), "%s",
		    wanted->name[0] != '\0' ? wanted->name : SLOT_UNNAMED);
	return claimed;
}

/*
 * The --listen options fill the gaps in their own order, and then the end, so
 * that a server's numbering does not depend on what was inherited.
 */
static int
listens_place(struct slots *slots, const struct slots *listen)
{
	struct slots claimed = {};
	size_t gap = 0;
	int result = 0;

	for (size_t i = 0; result == 0 && i < listen->count; i++)
		result =
		    ARRAY_PUSH(&claimed, slot_claim(slots, &listen->at[i]));
	for (size_t i = 0; result == 0 && i < claimed.count; i++) {
		while (gap < slots->count && slots->at[gap].name[0] != '\0')
			gap++;
		if (gap < slots->count)
			slots->at[gap] = claimed.at[i];
		else
			result = ARRAY_PUSH(slots, claimed.at[i]);
	}
	free(claimed.at);
	return result;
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
			return sockets_fail(sockets,
			    "no socket is named '%.100s'; the names are:%s",
			    *only, names);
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
		return sockets_fail(sockets,
		    "no listener: LISTEN_PID names another process, %d; a wrapper in between must exec",
		    sockets->foreign);
	if (count == 0)
		return sockets_fail(sockets,
		    "no listener was inherited; bind one with -l 8080, say, before the command");
	if (count > SOCKETS_MAX)
		return sockets_fail(sockets,
		    "too many sockets: the limit is %d", SOCKETS_MAX);
	if (count > 1 && (opt->dialects & EXPORT_STDIN))
		return sockets_fail(sockets,
		    "--export stdin takes one socket, and there are %zu; pick one with --only",
		    count);
	return 0;
}

int
sockets_gather(struct sockets *sockets, const struct socket_options *opt)
{
	char text[ADDRESS_SIZE];

	if (sockets_inherit(sockets) == -1 || problems_tell(sockets) == -1 ||
	    (opt->from != 0 && sockets_take(sockets, opt->from) == -1))
		return -1;
	if (listens_place(&sockets->slots, &opt->listen) == -1)
		return sockets_fail(sockets, "cannot take --listen: %m");
	if ((sockets->slots.count > 0 && only_apply(sockets, opt) == -1) ||
	    count_check(sockets, opt) == -1)
		return -1;
	ARRAY_FOREACH(slot, &sockets->slots)
		if (slot->fd == -1 &&
		    slot_bind(slot, opt->mode, socket_options_backlog(opt)) ==
			-1)
			return sockets_fail(sockets, "cannot listen on %s: %s",
			    address_format(&slot->address, text),
			    slot->problem);
	return 0;
}

/* Servers expect a socket that blocks, as systemd's do; nginx alone does not.
 */
/* Servers expect a new socket to block, as systemd's do; but not nginx. */
static int
slot_adjust(const struct slot *slot, const struct socket_options *opt)
{
	const bool asked = opt->blocking != BLOCKING_KEEP;
	int nonblocking = asked ? opt->blocking == BLOCKING_OFF :
				  (opt->dialects & EXPORT_NGINX) != 0;

	if (((asked || slot->origin == ORIGIN_BOUND) &&
		ioctl(slot->fd, FIONBIO, &nonblocking) == -1) ||
	    (opt->backlog != 0 && slot->address.type != SOCK_DGRAM &&
		listen(slot->fd, opt->backlog) == -1))
		return -1;
	return fcntl(slot->fd, F_SETFD, FD_CLOEXEC);
}

int
sockets_adjust(struct sockets *sockets, const struct socket_options *opt)
{
	char text[ADDRESS_SIZE];

	ARRAY_FOREACH(slot, &sockets->slots)
		if (slot_adjust(slot, opt) == -1)
			return sockets_fail(sockets, "cannot set up %s: %m",
			    address_format(&slot->address, text));
	return 0;
}
