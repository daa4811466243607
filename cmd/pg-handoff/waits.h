/*
 * What the loop sleeps on.  Each module adds its descriptors and deadlines, and
 * after any wake-up tries its work again without blocking.
 */
#pragma once

#include <poll.h>
#include <stddef.h>

#include "base/clock.h"

struct waits {
	struct pollfd *at;
	size_t count;
	msec_t deadline;
};

/* Both add a reason to wake.  A descriptor of -1 is passed over. */
void waits_add(struct waits *, int fd, short events);
void waits_until(struct waits *, msec_t deadline);

/* Sleeps until one of them holds, and forgets them all. */
void waits_sleep(struct waits *);

/* Returns those of these events, or the hang-up, that fd has right now. */
short events_now(int fd, short events);
