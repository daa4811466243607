/* One process, as the kernel describes it. */
#pragma once

#include "base/clock.h"
#include "base/pids.h"

constexpr char PROC_UNKNOWN = '?';

enum { PROC_NAME_SIZE = 32 };

/* Clock ticks since boot.  A recycled pid has a later start. */
typedef int64_t ticks_t;

struct proc {
	pid_t pid, ppid, pgid, sid;
	ticks_t start;	/* for PROC_UNKNOWN, a time at which it was alive */
	int64_t pages;	/* resident */
	ticks_t cpu;	/* that it has used itself */
	ticks_t reaped; /* CPU time of the children that it has waited for */
	uint32_t blocked, ignored, caught; /* bit N - 1 is signal N, up to 31 */
	int threads;
	char state;
	bool terminal; /* it has one */
	bool kernel;
	bool forked;	/* and has executed nothing since */
	bool dumping;	/* its main thread is writing a core dump */
	bool thread;	/* the id names a thread, and no process */
	bool has_wchan; /* it seems to sleep, and we may ask where */
	char name[PROC_NAME_SIZE];
};

/* Fills proc from a line of a stat file.  Returns 0, or -1. */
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
ticks_t proc_now(void);
msec_t proc_msec(ticks_t);
msec_t proc_age(const struct proc *);
uid_t proc_user(pid_t); /* or (uid_t)-1 */

/* Returns when it started, if possible by the clock as it was set then. */
time_t proc_birth(const struct proc *);

/* These read its name, its executable's path and its threads: 0, or -1. */
int proc_name(pid_t, char name[PROC_NAME_SIZE]);
int proc_program(pid_t, char *path, size_t size);
int proc_threads(pid_t, struct pids *tids);

/* Returns its pid in its own namespace if that is below ours; 0; or -1. */
pid_t proc_inner_pid(pid_t);

/* Goes by the executable, since a script has its own name. */
bool proc_is_shell(pid_t);
