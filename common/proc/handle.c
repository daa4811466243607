#include <sys/param.h>
#include <sys/syscall.h>

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/fd.h"
#include "proc/handle.h"

int
handle_pin(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

int
handle_borrow(int pidfd, int fd)
{
	return (int)syscall(SYS_pidfd_getfd, pidfd, fd, 0);
}

int
handle_open(struct handle *handle, struct proc *proc)
{
	*handle = (struct handle){ proc->pid, handle_pin(proc->pid) };
	if (handle->fd == -1 && errno == ESRCH)
		return -1;
	if (proc_refresh(proc) == 0) {
		if (proc->state != PROC_UNKNOWN)
			return 0;
		errno = EACCES;
	}
	handle_close(handle);
	return -1;
}

/* Gives 1 if the pid must serve: a sandbox's EPERM looks like the target's. */
static int
pidfd_signal(const struct handle *handle, int signo, siginfo_t *info)
{
	if (handle->fd == -1)
		return 1;
	if (syscall(SYS_pidfd_send_signal, handle->fd, signo, info, 0) == 0)
		return 0;
	return errno == ESRCH ? -1 : 1;
}

int
handle_signal(const struct handle *handle, int signo)
{
	int result = pidfd_signal(handle, signo, NULL);

	return result == 1 ? kill(handle->pid, signo) : result;
}

int
handle_queue(const struct handle *handle, int signo, int value)
{
	siginfo_t info = { .si_signo = signo, .si_code = SI_QUEUE };

	info.si_pid = getpid();
	info.si_uid = getuid();
	info.si_value.sival_int = value;

	int result = pidfd_signal(handle, signo, &info);

	return result == 1 ? sigqueue(handle->pid, signo, info.si_value) :
			     result;
}

void
handle_close(const struct handle *handle)
{
	fd_close(handle->fd);
}

int
handle_send(struct proc *proc, int signo)
{
	struct handle handle;

	if (handle_open(&handle, proc) == -1)
		return -1;

	int result = handle_signal(&handle, signo);

	handle_close(&handle);
	return result;
}

void
handle_await(struct proc *proc, msec_t deadline)
{
	struct pollfd ended = { .fd = handle_pin(proc->pid), .events = POLLIN };
	msec_t soon = clock_after(HANDLE_POLL / 10);

	if (proc_refresh(proc) == 0 &&
	    poll(&ended, 1,
		clock_timeout(ended.fd == -1 ? MIN(deadline, soon) :
					       deadline)) == 1 &&
	    proc->state == PROC_UNKNOWN)
		clock_sleep(MIN(deadline,
		    soon)); /* a hidden zombie never blocks */
	fd_close(ended.fd);
}
