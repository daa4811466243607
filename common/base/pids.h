/* Lists and sets of process ids. */
#pragma once

#include <sys/types.h>

#include <stdint.h>

/* The kernel's PID_MAX_LIMIT, less one: no pid is higher. */
enum { PID_LAST = 4 * 1024 * 1024 - 1 };

struct pids {
	pid_t *at;
	size_t count;
};

bool pids_has(const struct pids *, pid_t);

/* A bitmap in pages that are allocated on first use.  Zeroed, it is empty. */
struct pidset {
	uint8_t *pages[512];
};

int pidset_add(struct pidset *, pid_t); /* -1 if there is no memory */
bool pidset_has(const struct pidset *, pid_t);
void pidset_free(struct pidset *);
