/* A port or socket that was freed, and the supervisor that may fill it again.
 */
#pragma once

#include "tasks.h"

struct respawn {
	const struct criterion *place;
	struct tree parents;	    /* of the trees that hold it */
	struct pidset old_children; /* that those had before the stop */
	bool in_service;	    /* which systemd may start again */
	struct targets holders;	    /* of the place, afterwards */
};

/* Notes who might start a new listener.  Returns 0, or -1. */
int respawn_prepare(struct respawn *, const struct targets *,
    const struct criterion *place);

/* If the place is held again, puts a failed task for it first.  0, or -1. */
int respawn_check(struct respawn *, struct tasks *);

void respawn_free(struct respawn *);
