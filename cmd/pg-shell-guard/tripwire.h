/*
 * Has the kernel send KILL when the keeper dies, for the case that the front
 * has died with it.  A wire is a pipe that only the keeper holds: when one end
 * closes, the kernel signals the owner of the other.
 */
#pragma once

#include <sys/types.h>

struct tripwire {
	int ends[2]; /* -1 if it is not open */
};

/* Makes a wire that leads nowhere yet.  Returns 0, or -1. */
int tripwire_open(struct tripwire *);

/* Leads it to a pid, to minus a group's id, or with 0 nowhere.  0, or -1. */
int tripwire_aim(const struct tripwire *, pid_t target);

/* Kills the target now.  Unlike killpg(2), this cannot hit a recycled id. */
void tripwire_fire(struct tripwire *);
