/*
 * Where no reaper holds a tree together, an orphan has no ancestry left.  It
 * still has its group and its session, and a newcomer to one that held only
 * members can only have been forked by a member.
 */
#ifndef STRAY_H
#define STRAY_H

#include "job/tree.h"

/* As tree_trace(), with the strays too. */
int stray_trace(struct tree *);

/* Adds all that are in this group or in this session; either may be 0. */
int stray_gather(struct tree *, pid_t group, pid_t session);

#endif
