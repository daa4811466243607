/*
 * Jobs whose guard is gone.  All that is left of one is PG_JOB in its members'
 * environment, so an id counts only where no guard could still be behind it.
 */
#pragma once

#include "job/find.h"

/* Is given one such job, and owns the members from then on.  0, or -1. */
typedef int abandoned_visit(const struct job *, struct tree *members, void *);

/* Visits each that is not among the live ones.  Returns 0, or -1. */
int abandoned_each(const struct jobs *live, abandoned_visit *, void *);
