/* Running inside what we destroy, and living to print the result. */
#pragma once

#include "select/target.h"

struct insider {
	struct tree ancestors;
	struct pidset lineage; /* their pids */
	struct pidset guards;  /* those that end only when we do */
};

/* Fills a zeroed one.  Returns 0, or -1. */
int insider_find(struct insider *);
void insider_free(struct insider *);

/* Are we a member of this target? */
bool insider_is_in(const struct insider *, const struct target *);

/* Gets out of the way of signals and group kills; asks each keeper to wait. */
void insider_withdraw(const struct insider *);

/* Is this a guard above us, or another insider?  With null, nothing is. */
bool insider_spares(const struct insider *, const struct proc *);
