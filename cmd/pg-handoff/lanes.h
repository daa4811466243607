/* All the ports on which generations have lanes, and who gets their users. */
#pragma once

#include "net/slot.h"
#include "port.h"
#include "waits.h"

struct lanes {
	struct port *at;
	size_t count;
	unsigned serving; /* the generation that was last committed */
	unsigned trial;	  /* the one that probes reach */
	bool shared;	  /* a new generation gets the current lanes, always */
};

/* Returns the port that has this address, or null. */
struct port *lanes_find(const struct lanes *, const struct address *);

/* Takes over the socket that -l has bound, and sets its fd to -1.  0, or -1. */
int lanes_adopt(struct lanes *, struct slot *, int backlog);

/* Takes over a server's socket that has just joined a group.  0, or -1. */
int lanes_add(struct lanes *, const struct address *, int fd, int backlog,
    unsigned generation);

/*
 * Returns the lane that this generation has on a port, or can take over because
 * it has no owner; or null.
 */
struct lane *lanes_claim(const struct lanes *, struct port *,
    unsigned generation);

/* Gives a generation a lane on each port of -l.  Returns 0, or -1. */
int lanes_open(struct lanes *, unsigned generation);

/* These steer probes, or users, to a generation.  They return 0, or -1. */
int lanes_try(struct lanes *, unsigned generation);
int lanes_serve(struct lanes *, unsigned generation);

/* Has it a lane on some port where users go to another? */
bool lanes_pass_by(const struct lanes *, unsigned generation);

/* Steers users to new TCP lanes, where they queue for the next generation. */
void lanes_hold_back(struct lanes *);

/* Keeps its ports open from now on; if it is complete, no others. */
void lanes_commit(struct lanes *, unsigned generation, bool complete);

/* A generation needs one lane no more, or none. */
void lane_release(struct lane *, unsigned generation);
void lanes_release(struct lanes *, unsigned generation);

/* Follows what servers did.  If settled, also removes what nobody needs. */
void lanes_step(struct lanes *, bool settled);
void lanes_wait(const struct lanes *, struct waits *);

void lanes_close(struct lanes *);
