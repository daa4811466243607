/* What we tell the service manager that started us, by sd_notify(3). */
#pragma once

#include "base/address.h"
#include "waits.h"

enum manager_state {
	MANAGER_STARTING,
	MANAGER_READY,
	MANAGER_RELOADING,
	MANAGER_STOPPING
};

struct manager {
	struct address address; /* of length 0 if there is no manager */
	enum manager_state state;
	msec_t watchdog; /* how often it wants a sign of life, or NEVER */
	msec_t ping_at;
};

/* Reads the environment, and leaves the watchdog's interval to generations. */
void manager_open(struct manager *);

/* Tells it of a change.  There is no reloading before the first readiness. */
void manager_tell(struct manager *, enum manager_state);

/* Sets the line of status after a start or a swap, from these two parts. */
void manager_show(struct manager *, const char *lead, const char *status);

/* Passes on what the serving generation says of its status and the watchdog. */
void manager_relay(struct manager *, const char *notice);

/* Feeds the watchdog when that is due.  It is for when no generation can. */
void manager_feed(struct manager *, struct waits *);
