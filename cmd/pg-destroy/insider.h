/* Running inside what we destroy, and living to print the result. */
#pragma once

#include "ending.h"
#include "select/target.h"

/* Finds the guards among our ancestors.  Returns 0, or -1. */
int insider_find(struct insider *, const struct tree *ancestors);

/* Are we a member of this target? */
bool insider_is_in(const struct insider *, const struct tree *ancestors,
    const struct target *);

/* Gets out of the way of signals and group kills; asks each keeper to wait. */
void insider_withdraw(struct tree *ancestors);

/* Is this another pg-destroy? */
bool insider_is_peer(const struct proc *);
