/*
 * The life of a job: one loop, and every change of state.  The keeper runs it,
 * or the front if the keeper dies.  Each has its own copy of struct job.
 */
#pragma once

#include "guests.h"
#include "leftovers.h"
#include "outcome.h"
#include "owner.h"
#include "report.h"
#include "tripwire.h"

enum state {
	STATE_RUNNING,
	STATE_LINGERING, /* the command has ended; leftovers may finish */
	STATE_CLEARING,	 /* some leftovers are being stopped; others go on */
	STATE_LEADER,	 /* the stop signal has gone to the command alone */
	STATE_STOPPING,
	STATE_EMPTY,
	STATE_FAILED, /* some members cannot be killed */
};

struct job {
	const struct options *opt;
	enum state state;
	struct record record; /* what other processes are told */
	int record_fd, signal_fd;
	bool command_alive; /* or at least not reaped */
	msec_t timeout_at;
	msec_t hurry_from;     /* from then on, Ctrl-C ends the grace period */
	struct tree outsiders; /* the front's descendants from before the job */
	struct owner owner;
	struct tripwire wire; /* to the group that the command starts in */
	struct tripwire later_wire; /* to any that it makes for itself */
	struct stop stop;
	struct guests guests;
	struct leftovers leftovers;
	struct outcome outcome;
	struct report report;
};

/* Writes the record for others to read.  Returns 0, or -1. */
int job_publish(struct job *);

/*
 * Closes every descriptor that is not the job's own, and leaves the working
 * directory.  They would keep a pipe open, or a mount busy.
 */
void job_let_go(const struct job *);

/* Runs the job until it is empty or has failed; the status is in the record. */
void job_supervise(struct job *);

/* The same in the front, after the keeper's death: it kills what is left. */
void job_take_over(struct job *);

/* After a failure, returns once the survivors have ended. */
void job_outwait(struct job *);
