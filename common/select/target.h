/* What pg-status shows and pg-destroy stops: a job, or a tree with no guard. */
#pragma once

#include "job/find.h"
#include "proc/listener.h"

enum target_kind {
	TARGET_JOB,
	TARGET_ABANDONED,
	TARGET_TREE,
	TARGET_GROUP,
	TARGET_SESSION,
	TARGET_HIDDEN, /* the holder of a socket, whom we may not see */
};

struct target {
	enum target_kind kind;
	pid_t pid; /* the guard's, the root's, the group's or the session's */
	struct job job; /* itself or, if set, the job that it lies in */
	struct tree members;
	bool traced;
	const char *operand;	  /* the name or id that selected it, or null */
	struct listeners sockets; /* those of a TARGET_HIDDEN */
};

struct targets {
	struct target *at;
	size_t count;
};

typedef bool target_test(const struct target *, void *context);

/* These append targets whose members are still to be traced: 0, or -1. */
int targets_add_jobs(struct targets *, bool abandoned_too);
int targets_add_tree(struct targets *, const struct proc *root);
int targets_add_set(struct targets *, enum target_kind, pid_t id);

/* The same for the job of a guard, or the tree of any other process. */
int targets_add_process(struct targets *, const struct proc *, struct table *);

/* Appends one that owns its members; unless result is -1, or it fails. */
int targets_take(struct targets *, struct target *, int result);

/* Finds the members of each that is not yet traced.  Returns 0, or -1. */
int targets_trace(struct targets *);

/* Appends the pid of each member, once.  Returns 0, or -1. */
int targets_pids(const struct targets *, struct pids *members);

/* Drops each that fails the test. */
void targets_keep(struct targets *, target_test *, void *context);

/* Drops each that repeats another or lies within one.  Returns 0, or -1. */
int targets_merge(struct targets *);
void targets_free(struct targets *);

/* Returns a job's guard, or the first member; else one in PROC_UNKNOWN. */
const struct proc *target_head(const struct target *);

bool target_has_member_in(const struct target *, void *pidset);
bool target_is_job(const struct target *);
const char *target_kind_name(const struct target *);
