/* --wait.  The kernel tells nobody of a new listener, so this has to look. */
#pragma once

#include "select/search.h"

/* Searches until all matches, the time is up, or what was named has ended. */
void wait_select(struct selection *, const struct query *, msec_t duration);
