/*
 * The first rung of the stop ladder: each member is to get the stop signal
 * once, from us or from whoever passes it on.
 */
#pragma once

#include "job/tree.h"

/* One stop signal, on its way to a tree over one look at it or several. */
struct delivery {
	int signal;
	pid_t only;	     /* if set, the others are not signalled yet */
	ticks_t began;	     /* 0 before the first look */
	ticks_t forks_until; /* when the last busy forker was signalled */
	bool survived;	     /* some member outlives the signal */
	bool late; /* some member got it only when its wrapper was overdue */
};

/*
 * Signals the members of a freshly traced tree whose turn has come, and adds
 * those that it meets for the first time to *count.  With overdue, wrappers
 * have had their time.  Returns true if another look is needed.
 */
bool deliver(struct delivery *, struct tree *, bool overdue, int *count);
