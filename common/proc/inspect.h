/* Questions about one process that struct proc alone does not answer. */
#pragma once

#include "proc/proc.h"

/* A signal in the masks of struct proc. */
#define SIGNAL_BIT(signo) ((uint64_t)1 << ((signo) - 1))

enum handling { HANDLING_NO, HANDLING_YES, HANDLING_UNSURE };

/* Does it catch this signal, block it, or wait for it in sigwait(3)? */
enum handling inspect_handling(const struct proc *, int signo);

/* Is any of its threads running, or held up only briefly in the kernel? */
bool inspect_is_running(pid_t);

/* Is any of its threads writing a core dump? */
bool inspect_is_dumping(const struct proc *);

/* These read its effective ids, and its lines of cgroups(7): 0, or -1. */
int inspect_ids(pid_t, uid_t *, gid_t *);
int inspect_cgroups(pid_t, char *text, size_t size);
