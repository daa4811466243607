/*
 * Ending a job or a tree from outside, and confirming that it is gone.  A job's
 * keeper is asked to do it.  We climb the stop ladder ourselves where there is
 * no keeper or it fails, and kill a guard that will not leave.
 */
#pragma once

#include "insider.h"
#include "job/stop.h"

enum ending_stage {
	ENDING_NEW,
	ENDING_ASKED,	     /* the keeper is stopping its job */
	ENDING_LADDER,	     /* we are stopping the members */
	ENDING_GUARD_EXITS,  /* the job is empty, and its guard should exit */
	ENDING_GUARD_KILLED, /* it did not, and has been sent KILL */
	ENDING_ABANDONED,    /* the guard died first; see ending_adopt() */
	ENDING_DONE,
};

/* How far the result reaches: a whole job, or all that could be traced. */
enum scope { SCOPE_JOB, SCOPE_TREE, SCOPE_FAILED };

/* The caller sets the first three, the stop's tree, and record_fd to -1. */
struct ending {
	struct job job; /* with no keeper, only the tree is ended */
	struct request request;
	const struct insider *insider; /* if we are a member ourselves */

	struct stop stop;
	enum ending_stage stage;
	enum scope scope; /* once it is done */
	int record_fd;	  /* from the first step on; or -1 */
	msec_t answer_by; /* when the keeper must have begun to stop */
	msec_t deadline;  /* of the stage */
	bool seems_empty; /* the next step, if it finds nothing, is the last */
	int big_rounds;	  /* of KILL, that each hit many new members */
};

/* Does what is due.  Returns the process whose end is awaited, if one is. */
struct proc *ending_step(struct ending *);

/* Kills the members of an abandoned job, once they are in its tree. */
void ending_adopt(struct ending *);

/* Makes it done, and failed: the members of its tree are the survivors. */
void ending_fail(struct ending *);
