/* Quick looks at /proc, each one small read. */
#pragma once

#include "base/pids.h"

/* Does the table list us by our own pid?  table_problem() is the full test. */
bool glance_finds_us(void);

/* Returns the bytes that it and its reaped children have written; or 0. */
uint64_t glance_written(pid_t);

/* Is this descriptor of a process open for reading alone? */
bool glance_read_only(pid_t, int fd);
