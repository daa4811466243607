/*
 * On a terminal the command is in the front's process group, so it gets a
 * signal to that group by itself.  The front cannot tell such a signal from one
 * that it alone got.  The witness can: it is a child in the same group, and
 * blocks every signal.  The kernel signals the younger members of a group
 * first, so the witness has its copy by the time the front asks.
 */
#pragma once

#include <sys/types.h>

/* Zeroed, there is none. */
struct witness {
	pid_t pid;
	int socket;
};

/* Starts one, if it can.  All signals must be blocked. */
void witness_start(struct witness *);

/* Has it had this signal since it was last asked? */
bool witness_had(struct witness *, int signo);

/* Ends it and reaps it, if there is one. */
void witness_end(struct witness *);
