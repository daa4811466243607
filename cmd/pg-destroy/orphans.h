/*
 * Where no reaper holds a tree together, an orphan has no ancestry left.  It
 * still has its group and its session, and a newcomer to one that held only
 * members can only have been forked by a member.
 */
#pragma once

#include "job/tree.h"

/* As tree_trace(), with such orphans too. */
int orphans_trace(struct tree *);
