/* The pg-handoff that stays: one loop, which has no timeout while all is quiet.
 */
#pragma once

#include "options.h"

/* Serves until it is stopped.  Returns the status to exit with, as from
 * wait(2). */
int resident_run(const struct options *);
