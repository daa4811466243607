/*
 * The stop ladder: the stop signal and CONT once to each member, a grace
 * period, then KILL until nothing is left or patience runs out.  The caller
 * does the waiting, and decides when the tree is empty.
 */
#pragma once

#include "job/deliver.h"

constexpr msec_t STOP_DEFAULT_GRACE = 10 * SECOND;

/* How long KILL has to make progress, a guard to react, a core dump to end. */
constexpr msec_t STOP_PATIENCE = 5 * SECOND;
constexpr msec_t STOP_REACTION = 2 * SECOND;
constexpr msec_t STOP_DUMP_TIME = 60 * SECOND;

enum stop_phase { STOP_IDLE, STOP_GRACE, STOP_KILL, STOP_FAILED };

/* Zeroed but for its tree, it is idle. */
struct stop {
	struct tree tree;
	struct table *table; /* if set, a shared copy that the caller renews */
	tree_reason *reason; /* if set, why the survivors are there */
	enum stop_phase phase;
	msec_t deadline; /* of the phase */
	struct delivery delivery;
	msec_t wrappers_until; /* how long they have to pass the signal on */
	msec_t extension;      /* of the grace period, if they do not */
	msec_t pause;	       /* from one look of the delivery to the next */
	msec_t next_round;     /* that look; or KILL to our children */
	msec_t next_sweep;     /* KILL to all */
	msec_t dump_time;      /* how long KILL may wait for core dumps */
	msec_t kills_began;    /* when the grace period ended */
	int dying;     /* children that were killed, and are not yet reaped */
	size_t fewest; /* survivors so far; a new low renews our patience */
	bool only_zombies; /* all are dead, but a debugger delays the reaping */
	int signalled, killed;
};

/*
 * Starts the clock.  In a stop under way, it can only bring KILL closer.  With
 * no grace period, KILL waits for no core dump either.
 */
void stop_begin(struct stop *, int signo, msec_t grace);

/* Sends the stop signal to all that lack it, or only to the one with this pid.
 */
void stop_signal(struct stop *, pid_t only);

/* Does what is due. */
void stop_step(struct stop *);

/* For the tree's reaper: returns when more will be due. */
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

/* Returns how long a guard may take to get to KILL, and not be stuck. */
msec_t stop_longest(msec_t grace);
