/*
 * What is left when the command has ended, and when each part of it is to be
 * stopped.  Plain leftovers go first, after --linger, for they may be holding a
 * reader's input open.  Readers go on while they are busy.  What --spare names
 * is never stopped.
 */
#pragma once

#include "options.h"
#include "readers.h"

struct leftovers {
	const struct options *opt;
	struct input own_input;
	bool sparing; /* --spare is given, and applies */
	struct tree spared, readers;
	struct tree kept; /* both of those, as the outsiders of a stop */
	struct work work;
	msec_t last_look, next_look;
	msec_t limit; /* the timeout, which no suspension puts off */
	msec_t linger_until;
	msec_t drain_until; /* the readers' limit */
	msec_t idle_until;  /* their limit while they do nothing */
	bool readers_turn;  /* the plain leftovers have been dealt with */
	bool cut_short;	    /* a busy reader has been given up */
};

/* Starts the clocks, none of which is to run past the limit. */
void leftovers_begin(struct leftovers *, msec_t limit, bool may_spare);

/*
 * Sorts what is there now, and leaves in the tree those that are not kept.
 * Returns true if it is time to stop them.
 */
bool leftovers_look(struct leftovers *, struct tree *);

/* The plain leftovers are gone: it is the readers' turn. */
void leftovers_resume(struct leftovers *);

/* In place of a look while the job is suspended: stops the clocks. */
void leftovers_pause(struct leftovers *);

/* Keeps nothing any more, and leaves every member in the tree. */
void leftovers_give_up(struct leftovers *, struct tree *);
