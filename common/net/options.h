/* The socket options on the command line. */
#pragma once

#include "base/cli.h"
#include "net/export.h"

enum blocking { BLOCKING_KEEP, BLOCKING_ON, BLOCKING_OFF };

struct socket_options {
	struct slots listen; /* only a name and an address */
	struct {
		const char **at;
		size_t count;
	} only;
	pid_t from;
	unsigned dialects;
	enum blocking blocking;
	mode_t mode;
	int backlog; /* 0: the system's limit, or as it was */
};

enum { SOCKET_MODE = 0600 };

extern const struct cli_option socket_options[];

/* Takes an option from that table, or exits. */
void socket_options_take(struct socket_options *, int key);

/* Returns the backlog for listen(2). */
int socket_options_backlog(const struct socket_options *);
