/*
 * The files of our Unix sockets.  A server may unlink one as it exits, so each
 * has a hidden hard link beside it, from which it is put back.
 */
#pragma once

#include "net/slot.h"
#include "waits.h"

struct paths {
	struct slot *at; /* copies, without their descriptors */
	size_t count;
	int watch;	/* inotify(7), or -1 */
	bool unwatched; /* the system has no watch left for one */
	bool blocked;	/* another file is in the place of one */
	bool removing;
};

/* Looks after this socket's file, if it has one. */
void paths_add(struct paths *, const struct slot *);

/* Puts back what is missing. */
void paths_mend(struct paths *);
void paths_wait(const struct paths *, struct waits *);

/* Stops mending, and removes each file that we bound and nobody listens on. */
void paths_remove(struct paths *);
