/* The processes, and the descriptor, whose end is the end of the job. */
#pragma once

#include "options.h"
#include "proc/proc.h"

enum { OWNERS_MAX = 8 };

struct watched {
	struct proc proc; /* only its pid, if there is a pidfd */
	int pidfd;	  /* -1: it has to be polled */
};

struct owner {
	struct watched at[OWNERS_MAX]; /* the nearest first */
	size_t count;
	int fd;	     /* or -1 */
	bool climbs; /* the caller is wanted, and may be above the parent */
};

/* Begins to watch.  If the owner has ended already, it says so and exits. */
void owner_open(struct owner *, const struct options *);

/*
 * Goes up from the parent, past each shell that only stands between, and
 * watches those too.  Returns false if the caller has ended already.
 */
bool owner_climb(struct owner *);

/* Stops watching. */
void owner_close(struct owner *);

/* Returns when to poll those that have no pidfd, or NEVER. */
msec_t owner_next_poll(const struct owner *);
