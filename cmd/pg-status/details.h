/* Members' arguments and listeners, which cost the most to read. */
#pragma once

#include "proc/parallel.h"
#include "select/target.h"

/* Zeroed, it knows nothing. */
struct details {
	struct pids pids; /* of those whose arguments were read; sorted */
	struct answer *arguments;
	struct holdings holdings; /* what is held is sorted by pid */
};

/* Reads the arguments of every member, or of each target's first alone. */
void details_read_arguments(struct details *, const struct targets *,
    bool of_all);
void details_read_listeners(struct details *, const struct targets *);
void details_free(struct details *);

/* Returns them, each ended by a NUL; or null if they are unknown. */
const struct answer *details_arguments(const struct details *, pid_t);

/* Adds what these members listen on, and leaves each address once, in order. */
void details_listeners(const struct details *, const struct tree *,
    struct listeners *);

/* May some member listen on more than that? */
bool details_are_partial(const struct details *, const struct tree *);
