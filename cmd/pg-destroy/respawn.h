/* A port that was freed, and the supervisor that may fill it again. */
#pragma once

#include "tasks.h"

struct respawn {
	int port;
	struct tree parents;	  /* of the trees that hold it */
	struct pids old_children; /* that those had before the stop */
	struct targets holders;	  /* of the port, afterwards */
};

/* Notes who might start a new listener.  Returns 0, or -1. */
int respawn_prepare(struct respawn *, const struct targets *, int port);

/* If the port is held again, puts a failed task for it first.  0, or -1.
 */
int respawn_check(struct respawn *, struct tasks *);

void respawn_free(struct respawn *);
