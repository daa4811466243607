/* All targets are stopped side by side, so that they share one grace period. */
#pragma once

#include "ending.h"
#include "options.h"

enum { TARGET_LABEL_SIZE = 128 };

/* The stopping of one target. */
struct task {
	const struct target *target;
	char label[TARGET_LABEL_SIZE];
	struct ending ending;
};

struct tasks {
	struct task *at;
	size_t count;
};

/* Appends a task, which takes over the target's members.  Returns 0, or -1. */
int tasks_add(struct tasks *, struct target *, const struct options *,
    const struct insider *);

/*
 * Returns 0 when each is done, or -1 if none could begin.  If chatty, says
 * after a second what it is waiting for.
 */
int tasks_run(struct tasks *, bool chatty);

/* Returns label, filled with what messages call the target. */
const char *target_label(const struct target *, char label[TARGET_LABEL_SIZE]);
