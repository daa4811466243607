/*
 * Diagnostics.  Unlike warnx(3), each is one write and one line, with its
 * control characters escaped.  Use %m for the text of errno.
 */
#pragma once

#include <stdarg.h>

[[gnu::format(printf, 1, 0)]]
void msg_vwarn(const char *format, va_list);
[[gnu::format(printf, 1, 2)]]
void msg_warn(const char *format, ...);
[[gnu::format(printf, 2, 3), noreturn]]
void msg_die(int status, const char *format, ...);

/* Drops the line if stderr is full, for callers that must not block. */
[[gnu::format(printf, 1, 2)]]
void msg_log(const char *format, ...);
