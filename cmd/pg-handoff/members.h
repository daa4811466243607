/* Which sockets the processes of a generation hold. */
#pragma once

#include "proc/descriptors.h"
#include "proc/proc.h"

bool inodes_have(const struct inodes *, ino_t);

/* Appends the sockets of all below this guard.  -1 if some may be missing. */
int members_sockets(const struct proc *guard, struct inodes *);
