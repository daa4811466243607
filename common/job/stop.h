/*
 * The stop ladder: the stop signal and CONT once to each member, a grace
 * period, then KILL until nothing is left or patience runs out.  The caller
 * does the waiting, and decides when the tree is empty.
 */
#pragma once

#include "job/tree.h"

#define STOP_DEFAULT_GRACE (10 * SECOND)
#define STOP_PATIENCE (5 * SECOND) /* for KILL to make progress */
#define STOP_REACTION (2 * SECOND) /* for a guard to react; then it is stuck \
				    */

enum stop_phase { STOP_IDLE, STOP_GRACE, STOP_KILL, STOP_FAILED };

/* Zeroed but for its tree, it is idle. */
struct stop {
	struct tree tree;
	int (*trace)(struct tree *);   /* if set, in place of tree_trace() */
	void (*freeze)(struct tree *); /* if set, traces before each signal */
	tree_reason *reason;	       /* if set, why the survivors are there */
	enum stop_phase phase;
	int signal;
	msec_t deadline;	       /* of the phase */
	msec_t next_round, next_sweep; /* of KILL to our children, and to all */
	int dying;     /* children that were killed, and are not yet reaped */
	size_t fewest; /* survivors so far; a new low renews our patience */
	int signalled, killed;
};

/* Starts the clock.  In a stop under way, it can only bring KILL closer. */
void stop_begin(struct stop *, int signo, msec_t grace);

/* Sends the stop signal to every member, or only to the one with this pid. */
void stop_signal(struct stop *, pid_t only);

/* Does what is due; and for the tree's reaper, returns when more will be. */
void stop_step(struct stop *);
msec_t stop_next(const struct stop *);

/* The tree's reaper has reaped a child with this status. */
void stop_reaped(struct stop *, int status);

/* Cuts the phase short if no member is left that we may signal. */
void stop_hurry_if_denied(struct stop *);

/* Brings the tree up to date.  Returns 0, or -1. */
int stop_trace(struct stop *);

/* Returns how many members ended without KILL. */
int stop_count(const struct stop *);

/* Returns text that names the survivors, each with the reason. */
const char *stop_describe(const struct stop *, char *text, size_t size);

/* Writes the counts and the survivors, as members of an open object. */
void stop_json(const struct stop *, struct json *);
