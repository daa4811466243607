/* Seeing that a generation accepts on a socket, without connecting to it. */
#pragma once

#include "errand.h"
#include "proc/proc.h"
#include "service.h"

struct sighting {
	struct proc guard;
	bool may_borrow;
	bool blind; /* some of its processes cannot be inspected */
	size_t count;
	struct watched {
		struct entrance entrance;
		bool seen;
	} at[];
};

/* Starts one look.  The errand's result is a struct sighting. */
struct errand *watch_start(const struct proc *guard, const struct entrances *);
