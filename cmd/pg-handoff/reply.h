/*
 * Answers to a client; see request.h.  What it has no room for is lost to it
 * alone.  A descriptor of -1 stands for no client.
 */
#pragma once

#include "attempt.h"

/* Tells it the phase that a swap or a stop is in. */
void reply_phase(int fd, const struct swap *);

/* With no swap, the client learns nothing about the server. */
void reply_outcome(int fd, const struct swap *, enum outcome,
    const char *reason);

void reply_query(int fd, const struct swap *);
