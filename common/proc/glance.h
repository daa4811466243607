/* Quick looks at /proc, each one small read. */
#pragma once

#include "base/pids.h"

/* Does the table list us by our own pid?  table_problem() is the full test. */
bool glance_finds_us(void);

struct writes {
	int64_t bytes, calls;
};

/* Returns what it and its reaped children have written; or zeros. */
struct writes glance_writes(pid_t);

/* Returns how often its main thread has gone to sleep; or 0. */
int64_t glance_sleeps(pid_t);

/* Is this descriptor of a process open for reading alone? */
bool glance_read_only(pid_t, int fd);
