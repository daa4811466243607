/* What outlasts the generations: the listeners, and a lock that they share. */
#include <sys/file.h>

#include <errno.h>
#include <fcntl.h>

#include "array.h"
#include "fd.h"
#include "handoff.h"
#include "msg.h"

/* A server's shutdown(2) or unlink(2) acts on the socket that all of us hold.
 */
void
held_repair(const struct handoff *h)
{
	char text[ADDRESS_SIZE];

	ARRAY_FOREACH(slot, &h->sockets.slots) {
		struct pollfd state = { .fd = slot->fd, .events = POLLRDHUP };
		const bool shut = poll(&state, 1, 0) == 1 &&
		    (state.revents & (POLLHUP | POLLRDHUP));

		address_format(&slot->address, text);
		if (shut && slot->address.any.sa_family != AF_UNIX &&
		    listen(slot->fd, sockets_backlog(&h->opt.sockets)) == 0)
			msg_log("a generation shut %s down; it listens again",
			    text);
		else if (shut)
			msg_log(
			    "a generation shut %s down; restart pg-handoff to serve it again",
			    text);
		else if (slot->path_inode != 0 && !slot_owns_path(slot))
			msg_log(
			    "%s has lost its path; restart pg-handoff to serve it again",
			    text);
	}
}

bool
held_lock_is_free(const char *path)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	const bool free =
	    fd == -1 ? errno == ENOENT : flock(fd, LOCK_EX | LOCK_NB) == 0;

	fd_close(fd);
	return free;
}
