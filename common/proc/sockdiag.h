/* The listeners in our own network namespace, from sock_diag(7). */
#pragma once

#include "proc/listener.h"

/* Appends those in one table.  Returns 0, or -1. */
int sockdiag_read(const struct socket_table *, struct listeners *);
