#include <sys/stat.h>

#include <bsd/libutil.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/msg.h"
#include "base/retry.h"
#include "pidlock.h"

static int held = -1;

/* The flock keeps other pg-handoffs out; the record lock shows our pid. */
int
pidlock_create(const char *path)
{
	const int flags =
	    O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC;

	if (path == nullptr)
		return 0;
	held = RETRY(flopen(path, flags, 0644));
	if (held != -1 && dprintf(held, "%d\n", getpid()) > 0) {
		RETRY(fcntl(held, F_SETLK,
		    &(struct flock){ .l_type = F_WRLCK }));
		return 0;
	}
	if (errno == EWOULDBLOCK)
		msg_warn("the pid file '%s' is held by a running pg-handoff",
		    path);
	else
		msg_warn("cannot write the pid file '%s': %m", path);
	return -1;
}

void
pidlock_delete(const char *path)
{
	struct stat ours, named;

	if (held != -1 && RETRY(fstat(held, &ours)) == 0 &&
	    S_ISREG(ours.st_mode) && RETRY(stat(path, &named)) == 0 &&
	    ours.st_ino == named.st_ino)
		RETRY(unlink(path));
}
