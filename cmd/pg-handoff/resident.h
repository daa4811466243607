/* The pg-handoff that stays: one loop, with no timeout while all is quiet. */
#pragma once

#include "options.h"

/* Serves until it is stopped.  Returns our status, as from wait(2). */
int resident_run(const struct options *);
