/* The sockets in our own network namespace, from sock_diag(7). */
#pragma once

#include "proc/listener.h"

struct nlmsghdr;
typedef int sockdiag_visit(struct nlmsghdr *, void *context);

/* Visits the reply for each socket that matches.  Returns 0, or -1. */
int sockdiag_dump(const void *query, size_t size, sockdiag_visit *, void *);

/* Appends the listeners in one table.  Returns 0, or -1. */
int sockdiag_read(const struct socket_table *, struct listeners *);
