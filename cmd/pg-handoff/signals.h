/* The signals that pg-handoff takes, and what each one asks for. */
#pragma once

#include "base/pids.h"
#include "waits.h"

/* The caller clears what it has acted on. */
struct signals {
	int fd;
	bool swap, stop;
	bool nohup;	    /* HUP was ignored when we started */
	struct pids relays; /* ancestors that would pass a hang-up on to us */
	msec_t judge_at;    /* when to decide about a HUP from one of those */
};

/* Blocks them, or exits.  Call it first, so an early TERM leaves no file. */
void signals_block(struct signals *);

/* Returns 0; or -1, and says why. */
int signals_open(struct signals *);

/* Reads what has come.  USR1 and USR2 go to this process, unless it is 0. */
void signals_step(struct signals *, pid_t server);
void signals_wait(const struct signals *, struct waits *);
