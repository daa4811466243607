/* Starting a generation, or a readiness probe, under pg-shell-guard. */
#pragma once

#include "generation.h"
#include "release.h"
#include "service.h"

/* The longest name that leaves room for a dot and a number. */
enum { LAUNCH_NAME_MAX = 50 };

/* What the command line says about running the server. */
struct launch {
	char **command;
	const char *name; /* of the jobs; null for the program's */
	unsigned dialects;
	int signal;
	msec_t grace;
	bool cooperative;
	int ready_fd; /* or 0 */
};

struct spawner {
	const struct launch *launch;
	struct service *service;
	struct generations generations;
	unsigned started;
	char guard[PATH_MAX];
};

/* Finds the guard, or exits. */
void spawner_init(struct spawner *, const struct launch *, struct service *);

/* Both return it, added to the list; or null. */
struct generation *spawn_generation(struct spawner *, const struct release *);
struct generation *spawn_probe(struct spawner *, const struct release *,
    const struct generation *server, const char *script, enum trap_kind);
