#include <sys/prctl.h>
#include <sys/stat.h>

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/fd.h"
#include "base/msg.h"
#include "job/keeper.h"
#include "owner.h"
#include "proc/handle.h"
#include "proc/inspect.h"
#include "proc/memory.h"

static bool
has_ended(int fd, short events)
{
	struct pollfd watched = { .fd = fd, .events = events };

	return poll(&watched, 1, 0) == 1;
}

/* Returns false if it is gone. */
static bool
process_watch(struct owner *owner, pid_t pid)
{
	struct watched *watched = &owner->at[owner->count++];

	watched->proc.pid = pid;
	watched->pidfd = handle_pin(pid);
	return watched->pidfd != -1 || proc_read(pid, &watched->proc) == 0;
}

/*
 * Has its real parent died, so that this one has only adopted it?  A real
 * parent shares its child's session, unless the child was given a new one, or
 * the parent is a keeper, which leaves its own.
 */
static bool
is_adopted(pid_t child, pid_t parent)
{
	const pid_t session = getsid(child), theirs = getsid(parent);
	struct proc proc;

	if (session == theirs || session == -1 || theirs == -1 ||
	    session == child)
		return false;
	return proc_read(parent, &proc) == -1 || keeper_id(&proc) == nullptr;
}

/* The pidfd is opened first: until then, the pid could be recycled. */
static void
parent_watch(struct owner *owner)
{
	const pid_t parent = getppid();

	if (parent != 0 &&
	    (!process_watch(owner, parent) || getppid() != parent ||
		is_adopted(getpid(), parent)))
		msg_die(EXIT_WRAPPER,
		    "the parent process has already ended; to outlive it, use -o none");
}

/* Is -c among a shell's options, as in bash -o pipefail -ec STRING? */
static bool
runs_string(pid_t shell)
{
	const struct answer arguments = memory_arguments(shell);
	const char *word = arguments.data;
	bool found = false, is_value = true; /* skips argv[0] */

	for (size_t at = 0; !found && at < arguments.size;
	    at += strlen(word + at) + 1) {
		const char *each = word + at;
		const bool letters =
		    !is_value && each[0] != '\0' && each[1] != '-';

		if (!is_value && each[0] != '-' && each[0] != '+')
			break;
		found = letters && strchr(each, 'c') != nullptr;
		is_value = letters && strpbrk(each, "oO") != nullptr;
	}
	free(arguments.data);
	return found;
}

/*
 * A subshell, or sh -c, only stands between the caller and us.  A script acts
 * for itself, and so does a shell under nohup or with a session of its own.
 */
static bool
stands_between(pid_t pid, struct proc *shell)
{
	return proc_is_shell(pid) && proc_read(pid, shell) == 0 &&
	    shell->ppid != 0 && shell->sid != pid &&
	    !(shell->ignored & SIGNAL_BIT(SIGHUP)) &&
	    (shell->forked || (shell->state != 'D' && runs_string(pid)));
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

/*
 * The kernel sends a parent-death signal when the thread that forked us ends,
 * though its process lives on.  Returns whether we had inherited one.
 */
static bool
death_signal_clear(void)
{
	int signo = 0;

	prctl(PR_GET_PDEATHSIG, &signo);
	return signo != 0 && prctl(PR_SET_PDEATHSIG, 0) == 0;
}

void
owner_open(struct owner *owner, const struct options *opt)
{
	const bool tied = death_signal_clear() && opt->owner != OWNER_NONE;
	const bool by_default =
	    opt->owner == OWNER_DEFAULT && opt->owner_fd == -1;

	owner->count = 0;
	owner->fd = -1;
	if (opt->owner_fd != -1)
		descriptor_watch(owner, opt->owner_fd);
	if (opt->owner > 0 &&
	    (!process_watch(owner, opt->owner) ||
		has_ended(owner->at[0].pidfd, POLLIN)))
		msg_die(EXIT_WRAPPER, "the owner, process %d, is not running",
		    opt->owner);
	if (by_default || tied || opt->owner == OWNER_PARENT)
		parent_watch(owner);
	owner->climbs = by_default;
}

bool
owner_climb(struct owner *owner)
{
	struct proc shell;

	while (owner->climbs && owner->count > 0 && owner->count < OWNERS_MAX &&
	    stands_between(owner->at[owner->count - 1].proc.pid, &shell)) {
		const pid_t caller = shell.ppid;

		/* An orphan that has lived on is a worker in its own right. */
		if (getsid(caller) != shell.sid)
			return !is_adopted(shell.pid, caller) ||
			    proc_age(&shell) >= SECOND;
		if (!process_watch(owner, caller) ||
		    proc_refresh(&shell) == -1 || shell.ppid != caller)
			return false;
	}
	return true;
}

void
owner_close(struct owner *owner)
{
	for (; owner->count > 0; owner->count--)
		fd_close(owner->at[owner->count - 1].pidfd);
	fd_close(owner->fd);
	owner->fd = -1;
}

msec_t
owner_next_poll(const struct owner *owner)
{
	for (size_t i = 0; i < owner->count; i++)
		if (owner->at[i].pidfd == -1)
			return clock_after(HANDLE_POLL);
	return NEVER;
}
