/*
 * From selectors to targets.  Operands add up.  With none, the first of self,
 * pid file, abandoned, group, session and port finds the targets.  All other
 * options narrow them.
 */
#ifndef SELECT_H
#define SELECT_H

#include "select/selectors.h"
#include "select/target.h"

struct selection {
	struct targets targets;
	int status; /* 0, or the gravest exit status that was met */
	char why[512];
	const char *ambiguous; /* a name that several jobs have */
	bool hopeless; /* a pid or an id that was named is gone for good */
	size_t found;  /* how many operands found something, before narrowing */
};

void select_run(struct selection *, const struct selector *);

#endif
