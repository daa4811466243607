/*
 * Signalling and awaiting a process that is not our child.  A pidfd is opened
 * first and the process checked after, so a recycled pid is never hit.  Where
 * there are no pidfds, the check comes straight before a plain kill(2).
 */
#pragma once

#include <signal.h>

#include "proc/proc.h"

/* How often to look at a process that no pidfd watches. */
constexpr msec_t HANDLE_POLL = 50;

struct handle {
	pid_t pid;
	int fd; /* for the caller to close; or -1 */
};

/* A bare pidfd_open(2), and pidfd_getfd(2): a descriptor, or -1. */
int handle_pin(pid_t);
int handle_borrow(int pidfd, int fd);

/* Refreshes proc.  Fails with ESRCH if it is gone, EACCES if unreadable. */
int handle_open(struct handle *, struct proc *proc);

/* As kill(2); or, unless queued is null, as sigqueue(3). */
int handle_signal(const struct handle *, int signo, siginfo_t *queued);

/* Opens, signals and closes.  Returns 0, or -1. */
int handle_send(struct proc *, int signo, siginfo_t *queued);
