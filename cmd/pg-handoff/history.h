/* The releases that have served, for --respawn, --probation and --rollback. */
#pragma once

#include "base/clock.h"
#include "release.h"

/* A release whose generation is 0 is not there. */
struct releases {
	struct release good;	 /* the last that served */
	struct release replaced; /* what it replaced */
	struct release proven; /* the last before it to outlast its probation */
	struct release previous; /* the last before it that was another */
	msec_t probation_until;
	char reverted[REASON_SIZE]; /* why good is not what was last deployed */
};

/* A swap has committed this release, which is on probation for so long. */
void releases_swap(struct releases *, const struct release *, msec_t probation);

/* If the good release failed now, would there be one to go back to? */
bool releases_may_revert(const struct releases *);

/* Makes that one the good release, and notes how the other ended. */
void releases_revert(struct releases *, const char *end, msec_t probation);
