/* The listeners that pg-adopt and pg-handoff pass on. */
#pragma once

#include "net/slot.h"

enum { SOCKETS_FIRST = 3, SOCKETS_MAX = 1000 };

struct slots {
	struct slot *at;
	size_t count;
};

struct sockets {
	struct slots slots;
	pid_t foreign;	/* the process that LISTEN_PID names, if another */
	char why[1024]; /* after a function has returned -1 */
};

void sockets_release(struct sockets *);

/* Sets why.  Returns -1. */
[[gnu::format(printf, 2, 3)]]
int sockets_fail(struct sockets *, const char *format, ...);
