/*
 * Diagnostics.  Unlike warnx(3), each is one write and one line, with its
 * control characters escaped.  Use %m for the text of errno.
 */
#pragma once

#include <stdarg.h>
#include <stdnoreturn.h>

void msg_vwarn(const char *format, va_list)
    __attribute__((format(printf, 1, 0)));
void msg_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
noreturn void msg_die(int status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Drops the line if stderr is full, for callers that must not block. */
void msg_log(const char *format, ...) __attribute__((format(printf, 1, 2)));
