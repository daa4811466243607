/*
 * The stop ladder: the stop signal and CONT once to each member, a grace
 * period, then KILL until nothing is left or patience runs out.  The caller
 * does the waiting, and decides when the tree is empty.
 */
#ifndef STOP_H
#define STOP_H

#include "job/tree.h"

#define STOP_DEFAULT_GRACE (10 * SECOND)
#define STOP_PATIENCE (5 * SECOND)

enum stop_phase { STOP_IDLE, STOP_GRACE, STOP_KILL, STOP_FAILED };

struct stop {
	struct tree tree;
	enum stop_phase phase;
	int signal;
	msec_t deadline; /* of the phase */
	size_t fewest;	 /* survivors so far; a new low renews our patience */
	int signalled, killed;
};

/* Starts the clock.  In a stop under way, it can only bring KILL closer. */
void stop_begin(struct stop *, int signo, msec_t grace);

/* The stop signal to every member, or only to the one with this pid. */
void stop_signal(struct stop *, pid_t only);

/* Moves on to KILL, if its time has come. */
void stop_tick(struct stop *);

/* Cuts the phase short if no member is left that we may signal. */
void stop_doubt(struct stop *);

/* KILL to every member.  Returns how many got their first. */
int stop_sweep(struct stop *);

/* Brings the tree up to date, in the way that suits it. */
int stop_trace(struct stop *);

/* The members that ended without KILL. */
int stop_count(const struct stop *);

/* The survivors, each with the reason. */
const char *stop_describe(const struct stop *, char *text, size_t size);

/* The counts and the survivors, as members of an open object. */
void stop_json(const struct stop *, struct json *);

#endif
