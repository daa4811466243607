/* The guard's command line. */
#pragma once

#include <sys/types.h>

#include "base/clock.h"

/* What stands for the owner when no pid is given. */
enum { OWNER_DEFAULT = -2, OWNER_PARENT = -1, OWNER_NONE = 0 };

enum {
	SPARE_MAX = 64,
	OPTIONS_ROOM = 2, /* see options_parse() */
};

struct options {
	const char *file; /* to execute */
	char **argv;
	const char *name;
	const char *report;
	const char *spare[SPARE_MAX + 1]; /* patterns, and then null */
	pid_t owner;
	int owner_fd, status_fd;
	int signal;
	msec_t timeout, grace;
	msec_t linger;	/* for any leftover */
	msec_t drain;	/* for one that still reads its input */
	bool unguarded; /* --owner-env names a variable that is not set */
	bool leader_first, fail_on_leak, preserve_status, quiet;
};

/*
 * Fills in the options, or says what is wrong and exits.  The command's words
 * are put together in argv, which must have OPTIONS_ROOM free slots before it.
 */
void options_parse(struct options *, int argc, char *argv[]);
