/* The files under /proc/PID, as bytes.  Pid 0 names /proc itself. */
#ifndef PROCFS_H
#define PROCFS_H

#include <sys/stat.h>

#include "base/pids.h"

/* Returns NULL, or why the pids in /proc are not the ones that we signal. */
const char *procfs_problem(void);

/* From the text of a status file, as proc_inner_pid() gives it. */
pid_t procfs_inner_pid(const char *status);

/* Is this errno our own trouble, and not a process that is gone or private? */
bool procfs_is_fault(int error);

int procfs_open(pid_t, const char *file, int flags);
int procfs_stat(pid_t, const char *file, struct stat *);

/* These three end what they return with a NUL, which is not counted. */
ssize_t procfs_read(pid_t, const char *file, char *buf, size_t size);
ssize_t procfs_link(pid_t, const char *file, char *buf, size_t size);
char *procfs_slurp(pid_t, const char *file, size_t *length);

/* Appends the numeric entries of a directory: processes, tasks or fds. */
int procfs_list(pid_t, const char *directory, struct pids *);

/*
 * Visits every process, then those born meanwhile, so that one that keeps
 * handing over to a child is seen.  Some of the late ids name threads, or
 * nothing.  A visit that returns -1 ends the walk.
 */
int procfs_each(int (*visit)(pid_t, void *), void *);

/* The same; but where /proc hides processes, every pid there could be. */
int procfs_each_possible(int (*visit)(pid_t, void *), void *);

/*
 * Visits each descriptor of a process with the text of its link, also when
 * the main thread has ended.  A visit that returns other than 0 ends the walk
 * with that result.
 */
struct procfs_fd {
	pid_t pid, tid; /* tid is the thread whose table this is */
	int fd;
	const char *link;
};

int procfs_each_fd(pid_t, int (*visit)(const struct procfs_fd *, void *),
    void *);

/* The inode of the socket that a descriptor leads to, or 0. */
ino_t procfs_socket(const struct procfs_fd *);

/* A thread other than the main one, or -1. */
pid_t procfs_other_thread(pid_t);

#endif
