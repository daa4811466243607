#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/exec.h"
#include "net/export.h"

/*
 * Our caller left a descriptor where a socket must go, as flock -F does with
 * its lock, so it moves.  Closing drops a lock of fcntl(2)'s kind: take that
 * again.
 */
static int
foreign_move(int fd, int lowest)
{
	struct flock lock = { .l_type = F_WRLCK };
	const bool locked =
	    fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_pid == getpid();
	const int moved = fcntl(fd, F_DUPFD, lowest);

	if (moved == -1)
		return -1;
	close(fd);
	return locked ? fcntl(moved, F_SETLK, &lock) : 0;
}

/* Puts fd at target.  What sits there moves, also a socket that is to come. */
static int
fd_place(int fd, int target, struct slots *slots, int *extra)
{
	int *ours = *extra == target ? extra : nullptr;

	if (fd == target)
		return fcntl(fd, F_SETFD, 0);
	ARRAY_FOREACH(slot, slots)
		if (slot->fd == target)
			ours = &slot->fd;
	if (ours != nullptr ?
		(*ours = fcntl(target, F_DUPFD_CLOEXEC, target)) == -1 :
		fcntl(target, F_GETFD) == 0 &&
		    foreign_move(target, SOCKETS_FIRST + (int)slots->count) ==
			-1)
		return -1;
	return dup2(fd, target) == -1 ? -1 : close(fd);
}

static int
descriptors_place(struct slots *slots, int extra, int extra_at)
{
	int target = SOCKETS_FIRST;

	ARRAY_FOREACH(slot, slots) {
		if (fd_place(slot->fd, target, slots, &extra) == -1)
			return -1;
		slot->fd = target++;
	}
	return extra == -1 ? 0 : fd_place(extra, extra_at, slots, &extra);
}

/* Sets the variable in which a dialect lists the sockets. */
static int
list_export(const struct slots *slots, const char *name, unsigned dialect)
{
	char *text = nullptr, bare[ADDRESS_SIZE];
	size_t length;
	FILE *out = open_memstream(&text, &length);

	if (out == nullptr)
		return -1;
	ARRAY_FOREACH(slot, slots) {
		if (dialect == EXPORT_NGINX)
			fprintf(out, "%d;", slot->fd);
		else if (dialect & EXPORT_SERVER_STARTER)
			fprintf(out, "%s%s=%d", slot == slots->at ? "" : ";",
			    address_format_bare(&slot->address, bare),
			    dialect & EXPORT_STDIN ? STDIN_FILENO : slot->fd);
		else
			fprintf(out, "%s%s", slot == slots->at ? "" : ":",
			    slot->name);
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
	    list_export(slots, "LISTEN_FDNAMES", 0) == -1 ||
	    ((dialects & EXPORT_NGINX) &&
		list_export(slots, "NGINX", EXPORT_NGINX) == -1) ||
	    ((dialects & EXPORT_SERVER_STARTER) &&
		list_export(slots, "SERVER_STARTER_PORT", dialects) == -1) ||
	    ((dialects & EXPORT_STDIN) &&
		dup2(SOCKETS_FIRST, STDIN_FILENO) == -1))
		return sockets_fail(sockets, "cannot pass the sockets on: %m");
	return 0;
}
