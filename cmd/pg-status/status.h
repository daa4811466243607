#pragma once

#include "proc/listener.h"
#include "proc/parallel.h"
#include "select/selectors.h"

enum column {
	COLUMN_ID,
	COLUMN_NAME,
	COLUMN_STATE,
	COLUMN_PID,
	COLUMN_OWNER,
	COLUMN_PROCS,
	COLUMN_MEM,
	COLUMN_AGE,
	COLUMN_LISTEN,
	COLUMN_COMMAND,
	COLUMN_USER,
	COLUMN_PPID,
	COLUMN_PGID,
	COLUMN_SID,
	COLUMNS,
};

struct columns {
	enum column at[COLUMNS];
	size_t count;
	bool chosen; /* by the user, so none may be left out */
};

struct options {
	struct query query;
	struct columns columns;
	msec_t wait;
	bool all, json, no_headings, quiet;
};

/* What has been read about the members, beyond their stat lines. */
struct details {
	struct pids pids; /* of those whose arguments were read; sorted */
	struct answer *arguments;
	struct listeners held;	 /* sorted by pid */
	struct pidset unread;	 /* whose descriptors we may not see */
	struct listeners hidden; /* on the port of a TARGET_HIDDEN */
};

/* A target, summed up. */
struct summary {
	const struct proc *head;    /* whose age it has; NULL if hidden */
	const struct proc *command; /* or NULL */
	const char *state;	    /* NULL if unknown */
	int64_t bytes;
};

int listing_jobs(struct targets *, const struct query *);
int listing_groups(struct targets *, const struct query *,
    const struct targets *selected);

/* The index of the job that this one is nested in, or -1, for each target. */
ssize_t *listing_parents(const struct targets *);

void wait_select(struct selection *, const struct query *, msec_t duration);

int details_read(struct details *, const struct targets *,
    const struct options *);
void details_free(struct details *);

/* NUL-separated; NULL if unknown. */
const struct answer *details_arguments(const struct details *, pid_t);

/* Each once.  Returns 1 if there may be more that we cannot see, or -1. */
int details_listeners(const struct details *, const struct target *,
    const struct member *only, struct listeners *);
struct summary summary_make(const struct target *);
int64_t summary_bytes(const struct proc *);
uid_t summary_user(const struct target *); /* ANY_USER if unknown */

void columns_default(struct columns *);
void columns_parse(struct columns *, const char *list);
bool columns_have(const struct columns *, enum column);

int table_print(const struct targets *, const struct details *,
    const struct options *);
int document_print(const struct targets *, const struct details *);

/* One line of the table: a target, or with member set, one of its members. */
struct row {
	const struct target *target;
	const struct member *member;
	const struct details *details;
	struct summary summary;
};

struct column_info {
	const char *name;
	int flags;
};

extern const struct column_info column_infos[COLUMNS];

/* From malloc(3); NULL on failure. */
char *cell_make(const struct row *, enum column);
