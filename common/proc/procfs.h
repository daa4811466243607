/*
 * The files under /proc/PID, as bytes, for this folder alone.  Pid 0 names
 * /proc itself.  Each function fails as the system call behind it does.
 */
#pragma once

#include <sys/stat.h>

#include "base/pids.h"

int procfs_open(pid_t, const char *file, int flags);
int procfs_stat(pid_t, const char *file, struct stat *);

/* These three end what they return with a NUL, which is not counted. */
ssize_t procfs_read(pid_t, const char *file, char *buf, size_t size);
ssize_t procfs_link(pid_t, const char *file, char *buf, size_t size);
char *procfs_slurp(pid_t, const char *file, size_t *length);

/* Both append the numeric entries of a directory: processes, tasks or fds. */
int procfs_list(pid_t, const char *directory, struct pids *);
int procfs_numbers(int directory, struct pids *);

/* Returns a thread other than the main one, or -1. */
pid_t procfs_other_thread(pid_t);

/* Returns what proc_inner_pid() does, from the text of a status file. */
pid_t procfs_inner_pid(const char *status);

/* Is this errno our own trouble, and not a process that is gone or private? */
bool procfs_is_fault(int error);
