/* The control socket, and the clients that have yet to say what they want. */
#pragma once

#include "net/slot.h"
#include "reader.h"
#include "release.h"
#include "waits.h"

enum { CLIENTS_MAX = 64 };

struct control_options {
	const char *path; /* or null */
	struct address address;
	struct {
		const char **at;
		size_t count;
	} programs; /* patterns for those that a request may name */
	struct {
		uid_t *at;
		size_t count;
	} users; /* who may ask, besides us and root */
};

struct client {
	struct reader reader;
	msec_t deadline;
};

struct control {
	const struct control_options *opt;
	struct slot slot;
	struct client *clients[CLIENTS_MAX]; /* oldest first */
	size_t count, room;
	msec_t retry_at, pause;
};

/* Binds it, if there is to be one.  Returns 0; or -1, and says why. */
int control_open(struct control *, const struct control_options *,
    size_t sockets);

/* Is given a request, or null for a user who may make none, and owns the fd. */
typedef void control_visit(int fd, const char *line, void *context);

/* Accepts and reads what has come, and visits each request that is whole. */
void control_step(struct control *, control_visit *, void *context);
void control_wait(const struct control *, struct waits *);

/* May a request name this program?  Gives its real path, or why not. */
bool control_allows(const struct control *, const char *file,
    char real[PATH_MAX], char why[REASON_SIZE]);

/* Closes the socket, and leaves its file. */
void control_close(struct control *);
