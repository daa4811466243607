/* What pg-status shows and pg-destroy stops: a job, or a tree with no guard. */
#ifndef TARGET_H
#define TARGET_H

#include "job/find.h"

enum target_kind {
	TARGET_JOB,
	TARGET_ABANDONED,
	TARGET_TREE,
	TARGET_GROUP,
	TARGET_SESSION,
	TARGET_HIDDEN, /* the holder of a port, whom we may not see */
};

struct target {
	enum target_kind kind;
	pid_t pid; /* the guard's, the root's, the group's or the session's */
	struct job
	    job; /* for the first two kinds; else, if set, the one around it */
	struct tree members;
	bool traced;
};

struct targets {
	struct target *at;
	size_t count;
};

/* These append targets whose members are still to be traced. */
int targets_add_jobs(struct targets *, const struct jobs *);
int targets_add_tree(struct targets *, const struct proc *root);
int targets_add_process(struct targets *, const struct proc *); /* or its job */
int targets_add_set(struct targets *, enum target_kind, pid_t id);

/* Each appends any number; see port.c and abandoned.c. */
int targets_add_port(struct targets *, int port);
int targets_add_abandoned(struct targets *, const struct jobs *live);

/* Adds what is left of one job whose guard is known to be gone. */
int abandoned_gather(struct tree *, const char *id);

int targets_trace(struct targets *);
int targets_pids(const struct targets *, struct pids *members);
void targets_keep(struct targets *,
    bool (*wanted)(const struct target *, const void *), const void *);

/* Drops each that repeats another or lies within one. */
int targets_merge(struct targets *);
void targets_free(struct targets *);

bool target_has_member_in(const struct target *, const void *pidset);
bool target_is_job(const struct target *);
const char *target_kind_name(const struct target *);

#endif
