/*
 * A set of live processes that follows forks and outlasts parents.  Functions
 * that return an int give 0, or -1.
 */
#pragma once

#include "base/json.h"
#include "proc/table.h"

struct member {
	struct proc proc;
	bool spared;	/* it is traced, but gets no signal */
	bool signalled; /* it has had the stop signal, from whomever */
	pid_t wrapper;	/* if set, the parent that is to pass that on */
	char catcher[PROC_NAME_SIZE]; /* its name then, if it had a handler */
	bool killed;
	int error; /* why the last signal failed */
};

/* Zeroed, it is empty.  A process is found, and so stands, after its parent. */
struct tree {
	struct member *at;
	size_t count;
	struct proc reaper; /* if set, what is below it belongs; it does not */
	const struct tree *outsiders; /* never members, nor what they fork */
};

int tree_add(struct tree *, const struct proc *);
void tree_free(struct tree *);

/* Adds those members of the second that the first lacks. */
int tree_merge(struct tree *, const struct tree *);

/* Adds all that are in this process group or, if it is 0, this session. */
int tree_add_set(struct tree *, pid_t group, pid_t session);

/* Fills an empty tree with our own ancestors, nearest first. */
int tree_add_ancestors(struct tree *);

/* Drops the members that have ended. */
void tree_prune(struct tree *);

/* Adds every descendant but this process.  After -1, some may be missing. */
int tree_grow(struct tree *, struct table *);

/* Prunes, and grows from the process table as it is now. */
int tree_trace(struct tree *);

/* Sends a signal, or with 0 none; and after any but KILL, CONT. */
void tree_signal(const struct tree *, struct member *, int signo);

struct member *tree_find(const struct tree *, pid_t); /* or null */
int tree_index(const struct tree *, struct pidset *); /* adds each pid */

/* Says why a member is listed.  May be null. */
typedef const char *tree_reason(const struct member *);

/* Returns text, filled as in "sleep (12), node (14) and 3 more". */
const char *tree_describe(const struct tree *, tree_reason *, char *text,
    size_t size);

/* Writes the members as an array. */
void tree_json(const struct tree *, tree_reason *, struct json *,
    const char *key);
