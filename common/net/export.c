#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/exec.h"
#include "net/export.h"

/* Puts fd at target.  A socket that sits there, and is still to come, moves. */
static int
fd_place(int fd, int target, struct slot *next, const struct slot *end,
    int *extra)
{
	int *displaced = *extra == target ? extra : NULL;

	if (fd == target)
		return fcntl(fd, F_SETFD, 0);
	for (; next < end; next++)
		if (next->fd == target)
			displaced = &next->fd;
	if ((displaced != NULL &&
		(*displaced = fcntl(target, F_DUPFD_CLOEXEC, SOCKETS_FIRST)) ==
		    -1) ||
	    dup2(fd, target) == -1)
		return -1;
	close(fd);
	return 0;
}

static int
descriptors_place(struct slots *slots, int extra, int extra_at)
{
	struct slot *end = slots->at + slots->count;
	int target = SOCKETS_FIRST;

	ARRAY_FOREACH(slot, slots) {
		if (fd_place(slot->fd, target, slot + 1, end, &extra) == -1)
			return -1;
		slot->fd = target++;
	}
	return extra == -1 ? 0 : fd_place(extra, extra_at, end, end, &extra);
}

enum variable { FDNAMES, NGINX, SERVER_STARTER };

static int
list_export(const struct slots *slots, const char *name, enum variable variable)
{
	char *text = NULL, bare[ADDRESS_SIZE];
	size_t length;
	FILE *out = open_memstream(&text, &length);
	int fd = SOCKETS_FIRST;

	if (out == NULL)
		return -1;
	ARRAY_FOREACH(slot, slots) {
		if (variable == FDNAMES)
			fprintf(out, "%s%s", slot == slots->at ? "" : ":",
			    slot->name);
		else if (variable == NGINX)
			fprintf(out, "%d;", fd++);
		else
			fprintf(out, "%s%s=%d", slot == slots->at ? "" : ";",
			    address_format_bare(&slot->address, bare), fd++);
	}

	bool failed = ferror(out);
	int result = fclose(out) == EOF || failed ? -1 : setenv(name, text, 1);

	free(text);
	return result;
}

int
sockets_export(struct sockets *sockets, unsigned dialects, int extra,
    int extra_at)
{
	struct slots *slots = &sockets->slots;

	/* It identifies the process that LISTEN_PID used to name. */
	unsetenv("LISTEN_PIDFDID");
	if (descriptors_place(slots, extra, extra_at) == -1 ||
	    exec_setenv_number("LISTEN_FDS", (long)slots->count) == -1 ||
	    exec_setenv_number("LISTEN_PID", getpid()) == -1 ||
	    list_export(slots, "LISTEN_FDNAMES", FDNAMES) == -1 ||
	    ((dialects & EXPORT_NGINX) &&
		list_export(slots, "NGINX", NGINX) == -1) ||
	    ((dialects & EXPORT_SERVER_STARTER) &&
		list_export(slots, "SERVER_STARTER_PORT", SERVER_STARTER) ==
		    -1) ||
	    ((dialects & EXPORT_STDIN) &&
		dup2(SOCKETS_FIRST, STDIN_FILENO) == -1))
		return sockets_fail(sockets, "cannot pass the sockets on: %m");
	return 0;
}
