/* Our pid file.  Its lock tells a live one from one that a kill left behind. */
#include <bsd/libutil.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/msg.h"
#include "base/retry.h"
#include "handoff.h"

int
pidlock_create(struct handoff *h)
{
	const int flags =
	    O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC;
	const char *path = h->opt.pidfile;

	if (path == NULL)
		return 0;
	h->pidfile_fd = RETRY(flopen(path, flags, 0644));
	if (h->pidfile_fd != -1 && dprintf(h->pidfile_fd, "%d\n", getpid()) > 0)
		return 0;
	if (errno == EWOULDBLOCK)
		msg_warn("the pid file '%s' is held by a running pg-handoff",
		    path);
	else
		msg_warn("cannot write the pid file '%s': %m", path);
	return -1;
}

void
pidlock_delete(const struct handoff *h)
{
	struct stat ours, named;

	if (h->pidfile_fd != -1 && RETRY(fstat(h->pidfile_fd, &ours)) == 0 &&
	    S_ISREG(ours.st_mode) && RETRY(stat(h->opt.pidfile, &named)) == 0 &&
	    ours.st_ino == named.st_ino)
		RETRY(unlink(h->opt.pidfile));
}
