/* Finding jobs.  The process table is the only registry. */
#ifndef JOBS_H
#define JOBS_H

#include "job/record.h"
#include "job/tree.h"

struct job {
	struct proc keeper, front; /* pid 0: gone */
	struct record record;	   /* its id; and the rest, if known */
	uid_t user;
	bool known;
};

struct jobs {
	struct job *at;
	size_t count;
};

/* Appends every job that has a keeper, oldest first. */
int jobs_list(struct jobs *);

/* Is this process either of a job's two guard processes? */
bool jobs_of_guard(const struct proc *, struct job *);

/* The innermost job that this process is a member of. */
bool jobs_around(struct proc, struct job *);

/* Our own ancestors, nearest first, as far as they can be read. */
int jobs_lineage(struct tree *);

/* The job's name, or NULL if it has none or we may not know it. */
const char *jobs_name(const struct job *);

#endif
