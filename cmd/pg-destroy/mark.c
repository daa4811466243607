#include <sys/resource.h>
#include <sys/syscall.h>

#include <errno.h>
#include <unistd.h>

#include "mark.h"
#include "proc/inspect.h"

/* For this thread alone: libc would wait for others, which may be stuck. */
static int
real_ids_set(uid_t user, gid_t group)
{
	return syscall(SYS_setresgid, group, -1, -1) == -1 ?
	    -1 :
	    (int)syscall(SYS_setresuid, user, -1, -1);
}

/*
 * Root in a container may signal anything, but lacks CAP_SYS_RESOURCE.  Without
 * that, prlimit(2) wants our real ids to be those of the process.
 */
static int
limit_exchange(pid_t pid, const struct rlimit *new, struct rlimit *old)
{
	int result = prlimit(pid, RLIMIT_LOCKS, new, old);
	uid_t user;
	gid_t group;

	if (result == 0 || errno != EPERM || geteuid() != 0 ||
	    inspect_ids(pid, &user, &group) == -1)
		return result;

	const uid_t own_user = getuid();
	const gid_t own_group = getgid();

	if (real_ids_set(user, group) == 0)
		result = prlimit(pid, RLIMIT_LOCKS, new, old);
	real_ids_set(own_user, own_group);
	return result;
}

mark_t
mark_of(const struct proc *proc)
{
	return (mark_t)proc->start * (PID_LAST + 1) + (mark_t)proc->pid;
}

mark_t
mark_read(pid_t pid)
{
	struct rlimit limit;

	return limit_exchange(pid, nullptr, &limit) == 0 ? limit.rlim_cur : 0;
}

/* prlimit(2) takes no pidfd, so a recycled pid is given its limit back. */
int
mark_write(struct proc *proc)
{
	const struct rlimit mark = { mark_of(proc), RLIM_INFINITY };
	struct rlimit old;

	if (proc->state == PROC_UNKNOWN ||
	    limit_exchange(proc->pid, &mark, &old) == -1)
		return -1;
	if (proc_refresh(proc) == 0)
		return 0;
	if (mark_read(proc->pid) == mark.rlim_cur)
		limit_exchange(proc->pid, &old, nullptr);
	return -1;
}
