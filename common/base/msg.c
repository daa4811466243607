#include <sys/time.h>

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/msg.h"
#include "base/retry.h"
#include "base/sig.h"
#include "base/text.h"

void
msg_vwarn(const char *format, va_list args)
{
	char raw[PIPE_BUF], line[PIPE_BUF];
	int saved = errno;

	snprintf(raw, sizeof(raw), "%s: ", program_invocation_short_name);
	size_t length = strlen(raw);

	vsnprintf(raw + length, sizeof(raw) - length, format, args);
	length = strlen(text_escape(line, sizeof(line), raw));
	line[length++] = '\n';
	(void)!write(STDERR_FILENO, line, length);
	errno = saved;
}

void
msg_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	msg_vwarn(format, args);
	va_end(args);
}

void
msg_die(int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	msg_vwarn(format, args);
	va_end(args);
	exit(status);
}

static void
interrupt(int signo)
{
	(void)signo;
}

/*
 * O_NONBLOCK would change stderr for everyone who shares it.  So look first,
 * and let a timer end the write if another writer takes the room.
 */
void
msg_log(const char *format, ...)
{
	static const struct itimerval on = { { 0, 50000 }, { 0, 50000 } }, off;
	struct sigaction action = { .sa_handler = interrupt }, old_action;
	struct pollfd out = { .fd = STDERR_FILENO, .events = POLLOUT };
	sigset_t alarm, old_mask;
	int saved = errno;
	va_list args;

	if (poll(&out, 1, 0) == 0 ||
	    sigaction(SIGALRM, &action, &old_action) == -1)
		return;
	sigemptyset(&alarm);
	sigaddset(&alarm, SIGALRM);
	sig_mask(SIG_UNBLOCK, &alarm, &old_mask);
	setitimer(ITIMER_REAL, &on, NULL);

	errno = saved;
	va_start(args, format);
	msg_vwarn(format, args);
	va_end(args);

	RETRY(setitimer(ITIMER_REAL, &off, NULL));
	sig_mask(SIG_SETMASK, &old_mask, NULL);
	sigaction(SIGALRM, &old_action, NULL);
	errno = saved;
}
