/*
 * The working directory of the next generation.  It is looked up afresh each
 * time, through a link such as "current", so that flipping the link deploys.
 */
#pragma once

#include "release.h"

enum { WORKDIR_NAMES_MAX = 8 };

/* The names that it had at the start.  There is at least one. */
struct workdir {
	char *names[WORKDIR_NAMES_MAX];
	int count;
};

/* Takes the directory of -C, or with null finds the names of ours; or exits. */
void workdir_find(struct workdir *, const char *given);

/* Returns the name to use; or null, and why, if the names have parted ways. */
const char *workdir_choose(const struct workdir *, char why[REASON_SIZE]);
