#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/msg.h"
#include "base/text.h"

[[gnu::format(printf, 2, 0)]] static size_t
line_format(char line[PIPE_BUF], const char *format, va_list args)
{
	char raw[PIPE_BUF];

	snprintf(raw, sizeof(raw), "%s: ", program_invocation_short_name);
	size_t length = strlen(raw);

	vsnprintf(raw + length, sizeof(raw) - length, format, args);
	length = strlen(text_escape(line, PIPE_BUF, raw));
	line[length] = '\n';
	return length + 1;
}

void
msg_vwarn(const char *format, va_list args)
{
	char line[PIPE_BUF];
	const int saved = errno;

	(void)!write(STDERR_FILENO, line, line_format(line, format, args));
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

void
msg_log(const char *format, ...)
{
	char line[PIPE_BUF];
	const int saved = errno;
	va_list args;

	va_start(args, format);
	fd_offer(STDERR_FILENO, line, line_format(line, format, args));
	va_end(args);
	errno = saved;
}
