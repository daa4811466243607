/*
 * A fork bomb with no guard.  Each member that is killed makes room for a new
 * one, so no round of KILL is ever the last.  Only here is STOP used: a stopped
 * member keeps its room, and cannot fork.
 */
#pragma once

#include "orphans.h"

/* Has the tree grown back after rounds of KILL? */
bool bomb_is_suspected(const struct ending *);

/* As ending_step(), once all members have been stopped. */
struct proc *bomb_step(struct orphans *, struct ending *);
