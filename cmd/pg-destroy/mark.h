/*
 * A mark on a process, which all that it forks from then on inherit, through
 * exec, setsid and the loss of their parent.  It is a value of the soft
 * RLIMIT_LOCKS, which the kernel has not enforced since Linux 2.4.25.
 */
#pragma once

#include "proc/proc.h"

typedef unsigned long mark_t;

/* Returns the mark that stands for this process, in every pg-destroy alike. */
mark_t mark_of(const struct proc *);

/* Returns the mark that a process carries.  It may be any number. */
mark_t mark_read(pid_t);

/* Gives a process its own mark, and then refreshes proc.  Returns 0, or -1. */
int mark_write(struct proc *);
