/* Who listens on what, learnt without touching any socket. */
#pragma once

#include <stdbool.h>

#include "base/pids.h"

enum protocol { PROTOCOL_TCP, PROTOCOL_UDP, PROTOCOL_UNIX };

/* A UDP socket listens if it is bound and not connected. */
struct listener {
	ino_t inode;
	enum protocol protocol;
	int port;
	pid_t pid;	   /* one that holds it, or 0 */
	char address[112]; /* an IP address, a path or @name */
};

struct listeners {
	struct listener *at;
	size_t count;
};

/* One of the kernel's lists of sockets. */
struct socket_table {
	const char *file; /* its name among the files of a process */
	enum protocol protocol;
	int family;
};

/* Each of these returns 0, or -1. */

/* Appends those of our own namespace: on one port, or with 0, all. */
int listeners_load(struct listeners *, int port);

/*
 * Appends to held each listener of known that these processes hold, once for
 * each, in their order.  Those that cannot be read go to unread.
 */
int listeners_held(struct listeners *known, const struct pids *,
    struct listeners *held, struct pidset *unread);

/* The same for every listener, in whichever namespace its holder is. */
int listeners_find(const struct pids *, int port, struct listeners *held,
    struct pidset *unread);
