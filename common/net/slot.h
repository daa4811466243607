/* One listening socket: its check, its binding and its release. */
#pragma once

#include <sys/stat.h>

#include "base/address.h"

/* As sd_listen_fds(3) has them. */
#define SLOT_UNNAMED "unknown"
enum { SLOT_NAME_MAX = 255 };

/* This flag means nothing to a socket, so it marks one that --from leaves. */
#define SLOT_PRIVATE O_APPEND

enum origin { ORIGIN_INHERITED, ORIGIN_TAKEN, ORIGIN_BOUND };

struct slot {
	int fd;
	char name[SLOT_NAME_MAX + 1];
	const char *problem; /* null if it passes */
	enum origin origin;
	bool grouped; /* to be bound as the first of an SO_REUSEPORT group */
	struct address address;
	dev_t path_device; /* of its file, if it has one that we can see */
	ino_t path_inode;
};

/* Sets the address and the problem, and changes nothing about the socket. */
void slot_check(struct slot *);

/* Binds a non-blocking socket.  On failure, the problem says why. */
int slot_bind(struct slot *, mode_t mode, int backlog);

/* Is that file still in its place? */
bool slot_has_path(const struct slot *);

/* Removes the file, if we bound it, and closes the socket. */
void slot_release(struct slot *);

/* Removes the socket's file if nobody listens there.  True if it is gone. */
bool slot_remove_stale(const struct address *);
