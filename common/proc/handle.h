/*
 * Signalling and awaiting a process that is not our child.  A pidfd is opened
 * first and the process checked after, so a recycled pid is never hit.  Where
 * there are no pidfds, the check comes straight before a plain kill(2).
 */
#ifndef HANDLE_H
#define HANDLE_H

#include "proc/proc.h"

/* How often to look at a process that no pidfd watches. */
#define HANDLE_POLL ((msec_t)50)

struct handle {
	pid_t pid;
	int fd; /* or -1 */
};

/* A bare pidfd_open(2), and pidfd_getfd(2). */
int handle_pin(pid_t);
int handle_borrow(int pidfd, int fd);

/* Refreshes proc.  Fails with ESRCH if it is gone, EACCES if unreadable. */
int handle_open(struct handle *, struct proc *proc);
int handle_signal(const struct handle *, int signo);
int handle_queue(const struct handle *, int signo, int value);
void handle_close(const struct handle *);

/* Opens, signals and closes. */
int handle_send(struct proc *, int signo);

/* Sleeps until the process ends or the deadline passes; may return early. */
void handle_await(struct proc *, msec_t deadline);

#endif
