/* Pid files, which outlive their processes and cross namespaces. */
#ifndef PIDFILE_H
#define PIDFILE_H

#include "proc.h"

enum pidfile_verdict {
	PIDFILE_GOOD,
	PIDFILE_UNREADABLE, /* see errno */
	PIDFILE_MALFORMED,
	PIDFILE_EMPTY,
	PIDFILE_ENDED,
	PIDFILE_STALE,	   /* the process is younger than the file */
	PIDFILE_FOREIGN,   /* the pid may be meant in another namespace */
	PIDFILE_UNTRUSTED, /* one user's file names another's process */
};

/* The pid on the first line that is not blank; 0 if there is none; or -1. */
pid_t pidfile_parse(char *text);

enum pidfile_verdict pidfile_resolve(const char *path, struct proc *);

#endif
