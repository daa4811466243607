/* A request to a running pg-handoff, and its answer; see request.h. */
#pragma once

#include "options.h"

/* Returns the exit status. */
int client_run(const struct options *);
