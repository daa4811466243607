/* What can be asked of the state machine from outside: start, swap and stop. */
#pragma once

#include "attempt.h"

/* Checks that the command can be run, or exits.  Starts nothing. */
void swap_init(struct swap *, const struct options *, struct service *);

/* Can it take a request now? */
bool swap_is_idle(const struct swap *);

/*
 * Both begin a swap: to this program or with null the usual one, or to the
 * previous release.  They return false, and why, if it is refused.
 */
bool swap_forward(struct swap *, const char *file, char why[REASON_SIZE]);
bool swap_back(struct swap *, char why[REASON_SIZE]);

/*
 * Stops everything: at once, or when the requests that are open now have been
 * answered.  A swap that is under way fails.
 */
void swap_stop(struct swap *, bool at_once);
