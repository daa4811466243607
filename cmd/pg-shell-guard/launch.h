/* Starting the command as the caller would have started it. */
#pragma once

#include <signal.h>

#include "job/record.h"
#include "tripwire.h"

/* What the command is to have, as the guard found it. */
struct launch {
	const char *file;
	char *const *argv;
	sigset_t mask;
	bool ignores_children; /* SIGCHLD was ignored */
	bool on_terminal;
	bool leads_group;
};

/*
 * Starts the command, and takes this process out of the caller's group.
 * The wire is aimed at the command's group, or on a terminal at the command.
 * Returns the command's pid, or -1.  The arguments must never be freed.
 */
pid_t launch_command(const struct launch *, const struct record *,
    const struct tripwire *);
