/* The connections that a server has or has yet to accept; sock_diag(7). */
#pragma once

#include <sys/types.h>

#include "base/address.h"
#include "base/clock.h"

/* The two ends of a TCP connection.  With no padding, it compares whole. */
struct ends {
	uint32_t local[4], remote[4];
	uint16_t local_port, remote_port;
};

struct connection {
	struct ends ends;
	ino_t inode;	      /* 0 until it has been accepted */
	bool queued;	      /* it waits to be accepted, on whichever lane */
	bool unread, unsent;  /* there are such bytes */
	bool asked, answered; /* it has ever received data, and sent some */
	msec_t since_received, since_sent;
};

struct connections {
	struct connection *at;
	size_t count;
};

/* Appends those of a TCP port that are open on its side.  Returns 0, or -1. */
int connections_list(const struct address *, struct connections *);

/* Sorts them; and finds the one with the same ends in a sorted list. */
void connections_sort(struct connections *);
struct connection *connections_find(const struct connections *,
    const struct connection *);

/* Returns the inode of the server's end of fd, or 0 until it is accepted. */
ino_t connection_peer(int fd, const struct address *listener);
