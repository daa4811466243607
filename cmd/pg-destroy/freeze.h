/*
 * With no reaper above a tree, a child forked between our look and our signal
 * would be lost.  So such a tree is held still until a look finds nothing new.
 */
#pragma once

#include "job/tree.h"

/* Whoever calls this owes each frozen member a signal. */
void freeze_tree(struct tree *);
