/*
 * Our own children.  Every orphan of the job becomes one, so when none is left,
 * the kernel has proved that the job is empty.
 */
#pragma once

#include "job/tree.h"

/*
 * Returns a child that has ended, stopped or continued, with its status.
 * Returns 0 if none has, and -1 if we have no children.
 */
pid_t children_wait(int *status);

/* Is each of our children in this tree? */
bool children_all_in(const struct tree *);

/* Before there is a job: fills outsiders with our descendants.  0, or -1. */
int children_note_outsiders(struct tree *outsiders);

/* After the keeper's death: adds the orphans that those outsiders have left. */
void children_add_outsiders(struct tree *outsiders, bool on_terminal);
