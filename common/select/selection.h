/* What the selectors found, or why they found nothing. */
#pragma once

#include "select/target.h"

#define ANY_USER ((uid_t)-1)

struct selection {
	struct targets targets;
	int status; /* 0, or the gravest exit status that was met */
	char why[512];
	const char *ambiguous; /* a name that several jobs have */
	bool hopeless; /* a pid or an id that was named is gone for good */
	size_t found;  /* how many operands found something, before narrowing */
};

/* Notes a reason, unless a graver one is known.  Equal ones add up. */
void selection_fail(struct selection *, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
