/* The listeners in any network namespace, from the files in /proc/PID/net. */
#pragma once

#include "proc/listener.h"

/* Both append those in one table, a process's or this text.  0, or -1. */
int netfiles_read(const struct socket_table *, pid_t, struct listeners *);
int netfiles_parse(const struct socket_table *, char *text, struct listeners *);
