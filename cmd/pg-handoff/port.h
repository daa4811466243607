/*
 * One TCP or UDP address, and its lanes: a socket for each generation, all in
 * one SO_REUSEPORT group.  The kernel knows a lane by its place in the group,
 * so we hold a copy of each, in the kernel's order.
 */
#pragma once

#include <sys/types.h>

#include "base/address.h"

struct lane {
	int fd;
	ino_t inode;
	unsigned owner; /* a generation, or 0 */
	unsigned heir;	/* a later one that has been given it too, or 0 */
	bool current;	/* users go here */
};

struct port {
	struct address address;
	struct {
		struct lane *at;
		size_t count;
	} lanes;
	int backlog;
	int flags;	/* of each lane that we make, as for F_SETFL */
	unsigned since; /* the generation that opened it; 0 if -l did */
	bool kept;	/* open between generations, so that users queue */
};

/* These return a generation's lane, and the one that users reach; or null. */
struct lane *port_lane(const struct port *, unsigned generation);
struct lane *port_current(const struct port *);

/* Takes over a socket that has just joined the group.  Returns it, or null. */
struct lane *port_append(struct port *, int fd, unsigned owner);

/* Makes and appends a socket like the others.  Returns it, or null. */
struct lane *port_grow(struct port *, unsigned owner);

/* Makes this lane the current one.  It holds from the next port_steer(). */
void port_choose(struct port *, struct lane *);

/* Steers users, and probes to the generation on trial.  Returns 0, or -1. */
int port_steer(const struct port *, unsigned trial);

/* Removes the lanes that nobody needs, as far as that is safe now. */
void port_tidy(struct port *, unsigned trial);

/* Follows up on any lane that a server has shut down. */
void port_mend(struct port *, unsigned trial);

/* Does a socket that is no lane of this port listen on its address? */
bool port_has_intruder(const struct port *);

/* Has the server connected it?  Such a UDP socket is a client's. */
bool lane_is_connected(const struct lane *);

/* Does a connection or a datagram wait for the server? */
bool lane_has_queue(const struct lane *);
