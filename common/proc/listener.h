/* Who listens on what, learnt without touching any socket. */
#pragma once

#include <sys/stat.h>

#include "base/pids.h"

enum protocol { PROTOCOL_TCP, PROTOCOL_UDP, PROTOCOL_UNIX };

/* A datagram socket listens if it is bound and not connected. */
struct listener {
	ino_t inode;
	enum protocol protocol;
	int port;
	pid_t pid;	 /* one that holds it, or 0 */
	ino_t namespace; /* its network namespace, or 0 if that is ours */
	dev_t device;	 /* with file, the inode of its path; 0 if unknown */
	uint32_t file;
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

/* Which listeners some processes hold.  Zeroed, it is ready to be read. */
struct holdings {
	struct listeners known; /* each once, held by them or not */
	struct listeners held;	/* once for each holder, in their order */
	struct pidset unread;	/* whose descriptors we may not see */
};

/* Appends those of our namespace: on one port, or with 0, all.  0, or -1. */
int listeners_load(struct listeners *, int port);

/*
 * Reads what these processes hold, or with null all, on one port or on any;
 * and with abroad, also in their own network namespaces.  Returns 0, or -1.
 */
int holdings_read(struct holdings *, const struct pids *, int port,
    bool abroad);
void holdings_free(struct holdings *);

/* Does the path that it was bound by lead its holder to this file now? */
bool listener_leads_to(const struct listener *, const struct stat *file);
