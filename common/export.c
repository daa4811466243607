/* Handing the sockets to a server, in each dialect. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "array.h"
#include "exec.h"
#include "sockets.h"

/* Moves a descriptor out of the way, if it sits where another must go. */
static int
fd_clear(int *fd, int target, int end, int extra_at)
{
	if (*fd == target || (*fd >= end && *fd != extra_at))
		return 0;

	int moved = fcntl(*fd, F_DUPFD_CLOEXEC, end);

	if (moved != -1 && moved == extra_at)
		moved = fcntl(*fd, F_DUPFD_CLOEXEC, extra_at + 1);
	if (moved == -1)
		return -1;
	close(*fd);
	*fd = moved;
	return 0;
}

static int
fd_place(int fd, int target)
{
	return fd == target ? fcntl(fd, F_SETFD, 0) : dup2(fd, target);
}

static int
descriptors_place(struct slots *slots, int extra, int extra_at)
{
	const int end = SOCKETS_FIRST + (int)slots->count;
	int target = SOCKETS_FIRST;

	ARRAY_FOREACH(slot, slots)
		if (fd_clear(&slot->fd, target++, end, extra_at) == -1)
			return -1;
	if (extra != -1 && fd_place(extra, extra_at) == -1)
		return -1;
	target = SOCKETS_FIRST;
	ARRAY_FOREACH(slot, slots)
		if (fd_place(slot->fd, target++) == -1)
			return -1;
	return 0;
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
			fprintf(out, "%s%s", slot == slots->at ? "" : ":", slot->name);
		else if (variable == NGINX)
			fprintf(out, "%d;", fd++);
		else
			fprintf(out, "%s%s=%d", slot == slots->at ? "" : ";", address_format_bare(&slot->address, bare), fd++);
	}

	bool failed = ferror(out);
	int result = fclose(out) == EOF || failed ? -1 : setenv(name, text, 1);

	free(text);
	return result;
}

int
sockets_export(struct sockets *sockets, unsigned dialects, int extra, int extra_at)
{
	struct slots *slots = &sockets->slots;

	/* It identifies the process that LISTEN_PID used to name. */
	unsetenv("LISTEN_PIDFDID");
	if (descriptors_place(slots, extra, extra == -1 ? -1 : extra_at) == -1 ||
	    exec_setenv_number("LISTEN_FDS", (long)slots->count) == -1 ||
	    exec_setenv_number("LISTEN_PID", getpid()) == -1 ||
	    list_export(slots, "LISTEN_FDNAMES", FDNAMES) == -1 ||
	    ((dialects & EXPORT_NGINX) && list_export(slots, "NGINX", NGINX) == -1) ||
	    ((dialects & EXPORT_SERVER_STARTER) && list_export(slots, "SERVER_STARTER_PORT", SERVER_STARTER) == -1) ||
	    ((dialects & EXPORT_STDIN) && dup2(SOCKETS_FIRST, STDIN_FILENO) == -1))
		return sockets_fail(sockets, "cannot pass the sockets on: %m");
	return 0;
}
