/*
 * Every start, swap and fall-back is an attempt to bring up a generation:
 *
 *	plain		starting, settling
 *	exclusive	vacating, locking, starting, settling
 *	cooperative	hello, draining, sealing, locking, beginning
 *
 * It ends in a commit, or by rolling back and, if need be, resuming.  This
 * module has the state, and the ways in and out; phases.c has the steps
 * between.
 */
#pragma once

#include "history.h"
#include "options.h"
#include "workdir.h"

enum phase {
	PHASE_SERVING,
	PHASE_BACKOFF, /* --respawn: nothing serves for now */
	PHASE_HELLO,
	PHASE_DRAINING,
	PHASE_SEALING,
	PHASE_VACATING, /* until every older generation is gone */
	PHASE_LOCKING,
	PHASE_BEGINNING,
	PHASE_STARTING,
	PHASE_SETTLING,
	PHASE_ROLLING_BACK,
	PHASE_RESUMING,
	PHASE_CLOSING,	/* until every generation has been signalled */
	PHASE_EMPTYING, /* until all are gone */
	PHASE_DONE,
};

enum purpose {
	PURPOSE_START,	  /* the first generation, or --respawn */
	PURPOSE_SWAP,	  /* or --rollback */
	PURPOSE_FALLBACK, /* the incumbent's release, after a failed swap */
	PURPOSE_REVERT,	  /* the one before, after a failure on probation */
};

/* For the guard of a server that has died to tell how, if it has leftovers. */
constexpr msec_t REPORT_TIME = 400;

enum outcome {
	OUTCOME_NONE,
	OUTCOME_COMMITTED,
	OUTCOME_ROLLED_BACK,
	OUTCOME_FAILED,
	OUTCOME_REFUSED,
	OUTCOME_BUSY,
	OUTCOME_STOPPED,
};

struct attempt {
	enum purpose purpose;
	struct release release;
	char file[PATH_MAX]; /* for later swaps, if this commits; or empty */
	bool had_incumbent;
	bool must_notify;	   /* as the incumbent did */
	bool paused;		   /* the incumbent has been told to drain */
	char reason[REASON_SIZE];  /* why the swap failed */
	char trouble[REASON_SIZE]; /* why this attempt did */
};

struct swap {
	const struct policy *policy;
	struct spawner spawner;
	struct workdir workdir;
	char file[PATH_MAX]; /* the program that a swap looks up */
	struct releases releases;

	enum phase phase;
	bool moved; /* a phase has been entered since the last step */
	msec_t deadline, backoff;
	struct attempt attempt;
	struct trial trial;
	struct generation *incumbent, *successor;
	struct generation *last; /* when closing, the one that we exit as */
	enum outcome outcome;	 /* of a swap, until its client has been told */
	int status;		 /* to exit with, as from wait(2) */
};

/* Enters a phase that may last this long. */
void swap_enter(struct swap *, enum phase, msec_t limit);

/* Returns the longest that a guard takes to empty its job, or to give up. */
msec_t swap_stop_limit(const struct swap *);

/* Nothing serves: pauses and tries again under --respawn, or else closes. */
void swap_give_up(struct swap *);

/* Stops every generation, once its drain is over. */
void swap_close(struct swap *);

/* Begins an attempt at this release, or with null at what the links lead to. */
void attempt_begin(struct swap *, enum purpose, const struct release *);

/* The steps that several kinds of attempt share. */
void attempt_vacate(struct swap *);
void attempt_spawn(struct swap *);
void attempt_try(struct swap *, struct generation *, const struct release *);
int attempt_steer(struct swap *);
void attempt_commit(struct swap *);

/* Begins to roll back.  With no format, the successor's end is the reason. */
[[gnu::format(printf, 2, 3)]]
void attempt_fail(struct swap *, const char *format, ...);

/* The successor is out of the way: gives the outcome, or falls back. */
void attempt_conclude(struct swap *);

/* A generation has proved ready, in time or late. */
void attempt_accept(struct swap *, struct generation *);
