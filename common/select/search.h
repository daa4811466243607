/*
 * From a command line's selectors to targets.  Operands add up.  With none, the
 * first option in the order of the table finds the targets.  All others narrow.
 */
#pragma once

#include "base/cli.h"
#include "select/names.h"

enum { SELECTORS_MAX = 10 };

struct search;
struct criterion;

/* A row of the table in selectors.c. */
struct selector {
	struct cli_option option;
	int most; /* if its argument is a number, the highest */
	/* Finds or narrows, and says why if nothing is left.  0, or -1. */
	int (*apply)(struct search *, const struct criterion *);
};

/* One of those options, as it was given. */
struct criterion {
	const struct selector *selector; /* null: not given */
	const char *text;
	int number;
};

struct query {
	char **operands; /* names, ids and pids */
	/* In the order of the table.  The last is left for a tool's own. */
	struct criterion criteria[SELECTORS_MAX];
	uid_t user;
	bool user_given;
	bool hasty; /* spend no time on saying why a name is missing */
};

struct search {
	struct selection *selection;
	struct names names;
	struct table table;
	bool narrowing; /* the targets have been found, and traced */
};

/* Returns the given option of this name, or with null the first; or null. */
const struct criterion *query_has(const struct query *, const char *name);

/* Returns the option that finds the targets, or null if the operands do. */
const struct criterion *query_source(const struct query *);

bool query_is_empty(const struct query *);

/* Returns the pid that an operand gives, or 0 if it is a name or an id. */
pid_t operand_pid(const char *operand);

/* Fills the selection afresh. */
void search_run(struct selection *, const struct query *);
