/*
 * A server that binds for itself.  Its bind and listen calls are trapped, and
 * answered so that each of its ports becomes a lane.  The connect calls of a
 * readiness probe are answered here too.
 */
#pragma once

#include <sys/param.h>

#include "errand.h"
#include "lanes.h"
#include "proc/proc.h"
#include "trap.h"

/* The caller sets the first four, and joining to -1. */
struct binder {
	int trap; /* or -1 */
	unsigned generation;
	struct proc guard;
	msec_t open_until; /* new ports that come later get no lanes */
	struct trapped call;
	struct errand *reading; /* the address of that call */
	int joining;	      /* a UDP socket whose bind is under way, or -1 */
	msec_t patient_until; /* with either of those two */
	uint8_t asked[65536 / NBBY]; /* the ports that bind has named */
	bool closed;		     /* open_until has passed */
	char hint[400];		     /* what may explain a failure; or empty */
};

/* Answers the calls that wait. */
void binder_step(struct binder *, struct lanes *);
void binder_wait(const struct binder *, struct waits *);

/* Is a socket about to join a group, in a place that we do not know yet? */
bool binder_is_joining(const struct binder *);

/* Releases each lane that the server has closed; and if final, its port. */
void binder_prune(const struct binder *, struct lanes *, bool final);

void binder_close(struct binder *);
