/* Selecting jobs by name or by id. */
#pragma once

#include "select/selection.h"

/* The caller sets the first two; the list is read when first needed. */
struct names {
	uid_t user;	/* whose jobs match; or ANY_USER */
	bool abandoned; /* those match, and live ones do not */
	bool listed;
	struct targets jobs;
};

/* Adds the jobs of this name or id, or with NULL all.  Returns 0, or -1. */
int names_select(struct names *, const char *name, struct selection *);
