/* The process, or the descriptor, whose end is the end of the job. */
#include <sys/stat.h>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/fd.h"
#include "base/msg.h"
#include "guard.h"
#include "proc/handle.h"

static bool
has_ended(int fd, short events)
{
	struct pollfd watched = { .fd = fd, .events = events };

	return poll(&watched, 1, 0) == 1;
}

/*
 * If our parent died before we ran, getppid(2) names whoever adopted us.  Our
 * real parent shares our session, unless we were given a new one, or it is a
 * keeper, which leaves its own.
 */
static bool
orphaned(pid_t parent)
{
	pid_t session = getsid(0), theirs = getsid(parent);
	struct proc proc;

	if (session == theirs || session == -1 || theirs == -1 ||
	    session == getpid())
		return false;
	return proc_read(parent, &proc) == -1 || keeper_id(&proc) == NULL;
}

static void
process_watch(struct owner *owner, pid_t wanted)
{
	pid_t pid = wanted == OWNER_PARENT ? getppid() : wanted;

	if ((owner->proc.pid = pid) == 0)
		return;
	/* Open first: until then, the pid could be recycled. */
	owner->pidfd = handle_pin(pid);

	bool dead = owner->pidfd == -1 && proc_read(pid, &owner->proc) == -1;

	if (wanted == OWNER_PARENT &&
	    (dead || getppid() != pid || orphaned(pid)))
		msg_die(EXIT_WRAPPER,
		    "the parent process has already ended; to outlive it, use -o none");
	if (dead || (wanted != OWNER_PARENT && has_ended(owner->pidfd, POLLIN)))
		msg_die(EXIT_WRAPPER, "the owner, process %d, is not running",
		    pid);
}

static void
descriptor_watch(struct owner *owner, int fd)
{
	struct stat st;

	if ((owner->fd = fcntl(fd, F_DUPFD_CLOEXEC, 3)) == -1 ||
	    fstat(fd, &st) == -1)
		msg_die(EXIT_WRAPPER, "cannot watch --owner-fd %d: %m", fd);
	if (!S_ISFIFO(st.st_mode) && !S_ISSOCK(st.st_mode) && !isatty(fd))
		msg_die(EXIT_WRAPPER,
		    "--owner-fd %d never hangs up: it must be a pipe, a socket or a terminal",
		    fd);
	if (has_ended(fd, POLLRDHUP))
		msg_die(EXIT_WRAPPER, "--owner-fd %d has already hung up", fd);
}

void
owner_open(struct owner *owner, const struct options *opt)
{
	*owner = (struct owner){ .pidfd = -1, .fd = -1 };
	if (opt->owner_fd != -1)
		descriptor_watch(owner, opt->owner_fd);
	process_watch(owner, opt->owner);
}

bool
owner_polled(const struct owner *owner)
{
	return owner->proc.pid != 0 && owner->pidfd == -1;
}

void
owner_close(struct owner *owner)
{
	fd_close(owner->pidfd);
	fd_close(owner->fd);
	*owner = (struct owner){ .pidfd = -1, .fd = -1 };
}
