/*
 * Selecting by what is listened on.  A place is the criterion of --port or of
 * --socket; one with no argument stands for any listener.
 */
#pragma once

#include "select/search.h"

/* Appends the trees that listen there.  Returns 0, or -1. */
int place_holders(struct targets *, const struct criterion *place);

/* The selector: finds those trees, or keeps the targets that listen there. */
int place_apply(struct search *, const struct criterion *place);

/* Returns the place that finds the targets, or null if something else does. */
const struct criterion *query_place(const struct query *);
