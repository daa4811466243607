/*
 * The process table, read only when and as far as a question needs it.
 * Functions that return an int give 0, or -1.
 */
#pragma once

#include "base/pids.h"
#include "proc/proc.h"

/* Returns null, or why the pids that we see are not those that we signal. */
const char *table_problem(void);

/* Exits with this status if there is such a problem.  Reserves fds 0 to 2. */
void table_require(int status);

/* Appends the pid of every process. */
int table_list(struct pids *);

/*
 * Visits every process, then those born meanwhile, so that one that keeps
 * handing over to a child is seen.  Some of the late ids name threads, or
 * nothing.  A visit that returns -1 ends the walk.
 */
int table_each(int (*visit)(pid_t, void *), void *);

/* The same; but where processes are hidden, it visits every possible pid. */
int table_each_possible(int (*visit)(pid_t, void *), void *);

/* A copy of the table.  Zeroed, it is ready; loaded, it is sorted by parent. */
struct table {
	struct proc *at;
	size_t count;
	bool loaded;
};

int table_load(struct table *);
void table_free(struct table *);

/*
 * Both append the children of every thread, oldest first; maybe zombies too.
 * The first loads the copy if it has to, so that many questions share it.
 */
int table_children(struct table *, const struct proc *parent, struct pids *);
int table_children_now(const struct proc *parent, struct pids *);
