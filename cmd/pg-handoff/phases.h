/* What happens in each phase; see attempt.h for their order. */
#pragma once

#include "attempt.h"

/* Takes one step.  Returns true if it has entered a phase. */
bool phase_step(struct swap *);
void phase_wait(const struct swap *, struct waits *);

/* Returns what users call the present phase. */
const char *phase_name(const struct swap *);
