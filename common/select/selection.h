/* What the selectors found, or why they found nothing. */
#pragma once

#include "select/target.h"

constexpr uid_t ANY_USER = (uid_t)-1;

struct selection {
	struct targets targets;
	int status; /* 0, or the gravest exit status that was met */
	char why[512];
	const char *ambiguous; /* a name that several jobs have */
	bool abandoned;	       /* a missing name is an abandoned job's */
	bool theirs;	       /* a missing name is another user's job's */
	struct targets jobs;   /* all live ones, if a name made us list them */
	struct tree found;     /* what each operand found; pid 0 for nothing */
};

/* Notes a reason, unless a graver one is known.  Equal ones add up. */
[[gnu::format(printf, 3, 4)]]
void selection_fail(struct selection *, int status, const char *format, ...);

/* Is nothing left, and has no reason been given yet? */
bool selection_is_unexplained(const struct selection *);
void selection_free(struct selection *);
