#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/syscalls.h"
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
	fd_close(handle->fd);
	return -1;
}

/* A sandbox may deny the pidfd call, so only its ESRCH is taken as final. */
int
handle_signal(const struct handle *handle, int signo, siginfo_t *queued)
{
	if (handle->fd != -1 &&
	    syscall(SYS_pidfd_send_signal, handle->fd, signo, queued, 0) == 0)
		return 0;
	if (handle->fd != -1 && errno == ESRCH)
		return -1;
	return queued != nullptr ?
	    sigqueue(handle->pid, signo, queued->si_value) :
	    kill(handle->pid, signo);
}

int
handle_send(struct proc *proc, int signo, siginfo_t *queued)
{
	struct handle handle;

	if (handle_open(&handle, proc) == -1)
		return -1;

	int result = handle_signal(&handle, signo, queued);

	fd_close(handle.fd);
	return result;
}
