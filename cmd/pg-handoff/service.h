/*
 * What generations serve on.  A TCP or UDP port that we or the server bound has
 * a lane for each generation.  Any other socket is shared by them all.
 */
#pragma once

#include "lanes.h"
#include "net/gather.h"
#include "paths.h"

/* One socket that a generation listens on. */
struct entrance {
	int fd;
	ino_t inode;
	struct address address;
	bool shared;
};

struct entrances {
	struct entrance *at;
	size_t count;
};

struct service {
	struct sockets sockets; /* to pass on; where fd is -1, a lane is */
	struct lanes lanes;
	struct paths paths;
	bool binds_itself;	/* the server is given no socket */
	bool dead[SOCKETS_MAX]; /* shared, and shut down past repair */
	int backlog;
	struct entrances
	    healthy; /* whose addresses passed the last http: check */
};

/*
 * Gets the sockets, and later makes the changes that others would notice.  Both
 * return 0, or -1 with the reason in sockets.why.
 */
int service_open(struct service *, const struct socket_options *);
int service_start(struct service *, const struct socket_options *);

/* Repairs what servers have done to the sockets; see lanes_step(). */
void service_step(struct service *, bool settled);
void service_wait(const struct service *, struct waits *);

bool service_has_shared(const struct service *);

/* Appends those that a generation has.  Returns 0, or -1. */
int service_entrances(const struct service *, unsigned generation,
    struct entrances *);

/* These visit a text for each address, and for each fault past repair. */
typedef void service_visit(const char *text, void *context);
void service_each_address(const struct service *, service_visit *, void *);
void service_each_problem(const struct service *, service_visit *, void *);

/* Closes our copies.  Call it again once the generations are gone. */
void service_close(struct service *);
