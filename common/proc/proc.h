/* One process, as /proc/PID/stat describes it. */
#ifndef PROC_H
#define PROC_H

#include <sys/types.h>

#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

#define PROC_UNKNOWN '?'

/* Clock ticks since boot.  A recycled pid has a later start. */
typedef int64_t ticks_t;

struct proc {
	pid_t pid, ppid, pgid, sid;
	ticks_t start; /* for PROC_UNKNOWN, a time at which it was alive */
	int64_t pages; /* resident */
	int threads;
	char state;
	bool terminal; /* it has one */
	bool kernel;
	bool thread; /* the id names a thread, and no process */
	char name[32];
};

int proc_parse(const char *line, struct proc *);

/*
 * Both fail only if the process is gone, or is a zombie with no thread left.
 * One that cannot be read is alive, in state PROC_UNKNOWN.
 */
int proc_read(pid_t, struct proc *);
int proc_refresh(struct proc *);

/* Enough of this process, if it has one thread, to ask for its children. */
struct proc proc_self(void);

int proc_compare(const struct proc *, const struct proc *); /* oldest first */

bool proc_threads_stopped(pid_t);

ticks_t proc_now(void);
msec_t proc_age(const struct proc *);
uid_t proc_user(pid_t); /* or (uid_t)-1 */

/* Its pid in its own namespace if that lies below ours, else 0; or -1. */
pid_t proc_inner_pid(pid_t);

#endif
