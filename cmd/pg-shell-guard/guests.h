/*
 * A guest is a pg-destroy that ends the job from inside.  It gets no stop
 * signal, and a moment more than the rest to print its result.
 */
#pragma once

#include "job/stop.h"

/* Zeroed, there are none. */
struct guests {
	bool present;
	msec_t leave_by; /* 0 until the rest are being killed */
};

/* Makes a guest of this process, if it is a member. */
void guests_admit(struct guests *, struct stop *, pid_t);

/* Makes them plain members again once their moment has passed. */
void guests_step(struct guests *, struct stop *);
