/* How the job ends: what is said on the way, and the exit status. */
#pragma once

#include "job/stop.h"
#include "options.h"
#include "roster.h"

enum cause {
	CAUSE_EXIT,
	CAUSE_TIMEOUT,
	CAUSE_OWNER,
	CAUSE_SIGNAL,
	CAUSE_DESTROY,
	CAUSE_GUARD_KILLED,
	CAUSE_KEEPER_KILLED,
};

enum { STATUS_UNKNOWN = -1 };

struct outcome {
	const struct options *opt;
	enum cause cause;
	msec_t began;
	int command_status; /* as from wait(2), or STATUS_UNKNOWN */
	bool has_survivors;
	bool leaked;	/* the command ended by itself, and left something */
	bool cut_short; /* output may have been lost */
	bool told_of_readers;
	struct roster running; /* at the timeout */
	struct roster leftovers, needed_kill, spared;
};

/* Each notes the members in a tree, and tells the user what is due. */
void outcome_timed_out(struct outcome *, const struct tree *);
void outcome_waiting_for(struct outcome *, const struct tree *readers);
void outcome_left(struct outcome *, const struct tree *, bool leak,
    bool cut_short);
void outcome_grace_ran_out(struct outcome *, const struct tree *);
void outcome_spared(struct outcome *, const struct tree *);

/* Says the last words, and returns how the guard is to end, as from wait(2). */
int outcome_conclude(const struct outcome *, const struct stop *);

/* Returns the status with which wait(2) reports this exit code. */
int outcome_exited(int code);
