/* One question put to many processes, on all CPUs. */
#ifndef SURVEY_H
#define SURVEY_H

#include <stdbool.h>

#include "base/pids.h"

struct answer {
	void *data; /* from malloc(3), or NULL */
	size_t length;
	int error;
};

typedef struct answer survey_probe(pid_t);

/*
 * Returns an answer for each pid.  Reading a process's memory can block for
 * good; with may_block, such a probe is left behind, and answers ETIMEDOUT.
 */
struct answer *survey_run(const struct pids *, survey_probe *, bool may_block);

/* The same, but fails if any probe does through our own fault. */
struct answer *survey_strict(const struct pids *, survey_probe *,
    bool may_block);

void survey_free(struct answer *, size_t count);

/* For a probe: a file that shows the process's memory, cmdline or environ. */
struct answer survey_memory(pid_t, const char *file);

#endif
