/* Pid files, which outlive their processes and cross namespaces. */
#pragma once

#include "proc/proc.h"

/* The pid on the first line that is not blank; 0 if there is none; or -1. */
pid_t pidfile_parse(char *text);

/* Returns 0 and the process; or an exit status, and why. */
int pidfile_resolve(const char *path, struct proc *, char *why, size_t size);
