/* Who listens on what, learnt without touching any socket. */
#ifndef LISTENER_H
#define LISTENER_H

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
	const char *file; /* under /proc/PID */
	enum protocol protocol;
	int family;
};

/* Both append the listeners in a table; pid names the network namespace. */
int sockdiag_read(const struct socket_table *, struct listeners *);
int procnet_read(const struct socket_table *, pid_t, struct listeners *);
int procnet_parse(const struct socket_table *, char *text, struct listeners *);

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

#endif
