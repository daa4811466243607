/* One question put to many processes, on all CPUs. */
#pragma once

#include "base/pids.h"

struct answer {
	void *data;  /* from malloc(3), or null */
	size_t size; /* of the data, in bytes */
	int error;
};

typedef struct answer question(pid_t);

/* Returns an answer that holds a copy of these bytes. */
struct answer answer_copy(const void *, size_t size);

/*
 * Returns an answer for each pid, or null.  With may_block, a question that
 * hangs is left behind, and its answer is ETIMEDOUT.
 */
struct answer *parallel_ask(const struct pids *, question *, bool may_block);
void parallel_free(struct answer *, size_t count);

/*
 * Asks every process for at most one item of this size.  Returns the items,
 * from malloc(3); or null, if a question failed through our own fault.
 */
void *parallel_survey(question *, bool may_block, size_t size, size_t *count);
