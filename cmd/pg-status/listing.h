/* The lists that need no selector: of all jobs, and of all process groups. */
#pragma once

#include "select/selection.h"

/* Lists the groups that hold a process of these targets, or with null, all. */
void listing_groups(struct targets *, struct targets *selected);

/* Keeps this user's jobs, and of any other target, this user's members. */
void listing_keep_user(struct targets *, uid_t);

/* Returns the job around it in a list from targets_add_jobs(); or null. */
const struct target *listing_parent(const struct targets *,
    const struct target *);
