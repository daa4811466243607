/* The listeners that pg-adopt and pg-handoff pass on, and their options. */
#ifndef SOCKETS_H
#define SOCKETS_H

#include "base/cli.h"
#include "net/slot.h"

enum { SOCKETS_FIRST = 3, SOCKETS_MAX = 1000 };

enum dialect { EXPORT_NGINX = 1, EXPORT_SERVER_STARTER = 2, EXPORT_STDIN = 4 };

enum blocking { BLOCKING_KEEP, BLOCKING_ON, BLOCKING_OFF };

struct slots {
	struct slot *at;
	size_t count;
};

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

#define SOCKET_DEFAULTS      \
	{                    \
		.mode = 0600 \
	}

struct sockets {
	struct slots slots;

	pid_t foreign;	/* the process that LISTEN_PID names, if another */
	char why[1024]; /* after a failure */
};

extern const struct cli_option socket_options[];

void socket_options_take(struct socket_options *, int key);

/* The two sources of sockets that exist already; see inherit.c. */
int sockets_inherit(struct sockets *);
int sockets_take(struct sockets *, pid_t from);

/* Checks, selects and binds.  Call it before any descriptor is opened. */
int sockets_gather(struct sockets *, const struct socket_options *);

/* Makes the changes that the options ask of sockets that others share. */
int sockets_adjust(struct sockets *, const struct socket_options *);
int sockets_backlog(const struct socket_options *);

/*
 * Before an exec: puts the sockets at 3 and up, and extra, unless it is -1, at
 * extra_at.  Sets the variables.  See export.c.
 */
int sockets_export(struct sockets *, unsigned dialects, int extra,
    int extra_at);

void sockets_release(struct sockets *);

int sockets_fail(struct sockets *, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
