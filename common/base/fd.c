#include <sys/time.h>

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/retry.h"
#include "base/sig.h"

int
fd_reserve_standard(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) == -1 && errno == EBADF &&
		    open("/dev/null", O_RDWR | O_CLOEXEC) == -1)
			return -1;
	return 0;
}

void
fd_close(int fd)
{
	int saved = errno;

	if (fd != -1)
		close(fd);
	errno = saved;
}

static void
interrupt(int)
{
}

/*
 * O_NONBLOCK would change the file for everyone who shares it.  So look first,
 * and let a timer end the write if the room runs out.
 */
void
fd_offer(int fd, const void *data, size_t size)
{
	static const struct itimerval on = { { 0, 50000 }, { 0, 50000 } }, off;
	struct sigaction action = { .sa_handler = interrupt }, old_action;
	struct pollfd out = { .fd = fd, .events = POLLOUT };
	sigset_t alarm = sig_only(SIGALRM), old_mask;

	if (poll(&out, 1, 0) == 0 ||
	    sigaction(SIGALRM, &action, &old_action) == -1)
		return;
	sig_mask(SIG_UNBLOCK, &alarm, &old_mask);
	setitimer(ITIMER_REAL, &on, nullptr);
	(void)!write(fd, data, size);
	RETRY(setitimer(ITIMER_REAL, &off, nullptr));
	sig_mask(SIG_SETMASK, &old_mask, nullptr);
	sigaction(SIGALRM, &old_action, nullptr);
}
