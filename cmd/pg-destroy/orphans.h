/*
 * Keeping hold of trees that have no guard.  A process whose parent has ended
 * is an orphan: no ancestry leads to it.  So each member is marked before it is
 * signalled, and whatever carries a member's mark is a member too.
 */
#pragma once

#include "ending.h"

/* Zeroed, it watches nothing. */
struct orphans {
	struct ending **at;
	size_t count;
	struct {
		struct origin *at; /* of the marks */
		size_t count, sorted;
	} origins;
	struct table table; /* shared by the trees, for one round of steps */

	/* A group or a session, whose newcomers need no mark. */
	struct {
		struct ending *ending; /* null: there is none, or no longer */
		pid_t (*id_of)(pid_t);
		pid_t id;
		ticks_t seen; /* when the id last was this set's */
	} set;
};

/* Adds the tree of this target's ending.  Returns 0, or -1. */
int orphans_watch(struct orphans *, const struct target *, struct ending *);

/* Marks new members, and adds orphans to their trees.  Returns 0, or -1. */
int orphans_find(struct orphans *);

void orphans_free(struct orphans *);
