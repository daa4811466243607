/*
 * Selecting jobs by name or by id.  An id matches anywhere, but a name has a
 * scope, as a variable does: see "Names" in pg-status(1).
 */
#pragma once

#include "select/selection.h"

/* The caller sets the first three; the rest is read when first needed. */
struct names {
	uid_t user;	/* whose jobs match; or ANY_USER */
	bool abandoned; /* those match, and live ones do not */
	bool hasty; /* do not look for abandoned ones just to explain a miss */
	bool has_live, has_abandoned;
	struct targets jobs;
	struct {
		struct name_key *at;
		size_t count;
	} index;	    /* every name and id, sorted */
	struct pids scopes; /* the keepers of our own jobs, innermost first */
	const char *unread; /* the id of a job whose name we may not read */
};

/* These add the jobs that a name or id matches, or all.  0, or -1. */
int names_select(struct names *, const char *name, struct selection *);
int names_select_all(struct names *, struct targets *);

void names_free(struct names *);
