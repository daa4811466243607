/* Finding jobs.  The process table is the only registry. */
#pragma once

#include "job/keeper.h"
#include "job/tree.h"

struct job {
	struct proc keeper, front; /* pid 0: gone */
	struct record record;	   /* its id; and the rest, if known */
	uid_t user;
	bool known;   /* we could read the record */
	bool foreign; /* the record's pids are not known to be ours */
};

struct jobs {
	struct job *at;
	size_t count;
};

/* Lists every job that has a keeper, oldest first.  Returns 0, or -1. */
int jobs_list(struct jobs *);
void jobs_sort(struct jobs *);

/* If this is a keeper, or either guard process, these fill in its job. */
bool job_of_keeper(const struct proc *, struct job *);
bool job_of_guard(const struct proc *, struct table *, struct job *);

/*
 * Finds the innermost job that the process with this pid is a member of.  It
 * leaves in proc that job's keeper or, with false, the last ancestor it
 * reached.
 */
bool job_around(struct proc *, struct job *);

/* Returns the job's name, or null if it has none or we may not know it. */
const char *job_name(const struct job *);
