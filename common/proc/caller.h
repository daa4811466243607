/* What it takes to act for a thread that waits in a system call. */
#pragma once

#include "base/pids.h"

/* Returns the pid of the process that it belongs to, or -1. */
pid_t caller_process(pid_t tid);

/* Returns a descriptor's flags, as for open(2), with O_CLOEXEC; or -1. */
int caller_fd_flags(pid_t tid, int fd);

/* Has it the capability to bind a port below 1024 in our namespaces? */
bool caller_may_bind_low(pid_t tid);

/* Is it known to be in another network namespace than ours? */
bool caller_is_elsewhere(pid_t tid);
