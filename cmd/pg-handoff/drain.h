/*
 * Waiting for a generation's connections before it is signalled, so that even a
 * server with no handler for the signal loses nothing.
 */
#pragma once

#include "connections.h"
#include "lanes.h"

/* Zeroed, it waits for nothing. */
struct drain {
	struct connections theirs; /* sorted */
	bool noted;
	bool blind; /* there is traffic that we cannot list */
	bool hasty;
	size_t fewest; /* of theirs that have been open */
	msec_t shrunk_at;
	msec_t began, look_at;
	msec_t idle_until,
	    long_until; /* the limits for keep-alive, and for a request */
	msec_t busy_at; /* when it last had a long request or a queue */
};

/* Notes the open connections.  Call it just after users were steered away. */
void drain_note(struct drain *, const struct lanes *, unsigned generation);

/* Leaves out the connections that an older generation has. */
void drain_exclude(struct drain *, const struct drain *older);

/*
 * Starts the clock, with the two limits.  A hasty drain, which users wait for,
 * waits only for the lanes' queues and for a quiet moment.
 */
void drain_begin(struct drain *, msec_t idle, msec_t grace, bool hasty);

/* Returns true when the signal may go.  If not, ask again at look_at. */
bool drain_is_over(struct drain *, const struct lanes *, unsigned generation);

void drain_free(struct drain *);
