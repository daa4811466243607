/* The command line, for the resident pg-handoff and for its client. */
#pragma once

#include "control.h"
#include "ready.h"
#include "request.h"

/* How swaps go. */
struct policy {
	struct readiness readiness;
	msec_t ready_timeout, settle, drain, probation;
	const char *lock, *directory;
	bool exclusive, respawn;
};

struct options {
	enum verb verb; /* VERB_NONE for the resident */
	struct control_options control;
	struct socket_options sockets;
	struct launch launch;
	struct policy policy;
	const char *pidfile;
	msec_t wait;
	bool json;
};

/* Fills the options, or exits. */
void options_parse(struct options *, int argc, char *argv[]);
