/* Pid files, which outlive their processes and cross namespaces. */
#pragma once

#include "select/selection.h"

/* Cuts the text after its first line.  Returns the pid; 0 if empty; or -1. */
pid_t pidfile_parse(char *text);

/* Finds its process; or tells the selection why not, and returns false. */
bool pidfile_resolve(const char *path, struct proc *, struct selection *);
