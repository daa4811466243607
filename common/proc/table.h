/* The process table, read only when and as far as a question needs it. */
#ifndef SNAPSHOT_H
#define SNAPSHOT_H

#include "base/pids.h"
#include "proc/proc.h"

/* Zeroed, it is ready for use.  Loaded, it is sorted by parent. */
struct snapshot {
	struct proc *at;
	size_t count;
	bool loaded;
};

int snapshot_load(struct snapshot *);
void snapshot_free(struct snapshot *);

/* Appends the children of every thread, oldest first; maybe zombies too. */
int snapshot_children(struct snapshot *, const struct proc *parent,
    struct pids *);
int snapshot_children_now(const struct proc *parent, struct pids *);

#endif
