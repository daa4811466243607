/* What the keeper sleeps for. */
#pragma once

#include <sys/signalfd.h>

#include "job/keeper.h"
#include "owner.h"

enum { EVENTS_MAX = 8 };

struct events {
	bool stop;	 /* TERM has come */
	bool group_term; /* and has come to the front's whole group */
	bool hurry;	 /* Ctrl-C has been typed during a stop */
	bool hung_up;	 /* the owner's descriptor has */
	pid_t dead_owner;
	struct request request; /* the most urgent; signal 0 if there is none */
	struct {
		pid_t at[EVENTS_MAX];
		size_t count;
	} guests;
	struct {
		struct signalfd_siginfo at[EVENTS_MAX];
		size_t count;
	} others; /* signals that may be for the command */
};

/*
 * Returns a descriptor for our signals, or -1.  Each process must make its own:
 * under gVisor, an inherited one gives the signals of the process that made it.
 */
int events_open(void);

/* Sleeps until something happens or the deadline passes, and says what. */
void events_wait(struct events *, int signal_fd, struct owner *, pid_t front,
    msec_t deadline);
