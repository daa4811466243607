/* What a process's cgroups say of its place under systemd. */
#pragma once

#include <limits.h>

#include "job/tree.h"

struct unit {
	char cgroups[PATH_MAX];	 /* as the kernel lists them */
	char name[NAME_MAX + 1]; /* its service or scope, or else its cgroup */
	bool service;
};

/* Returns 0, or -1 if the process cannot be read. */
int unit_read(pid_t, struct unit *);

/* Is this a service, and not the one that we run in? */
bool unit_is_other_service(const struct unit *);

/* Is this process, which is in that service, its main one? */
bool unit_is_led_by(const struct unit *, const struct proc *);

/* Returns a member that is in other cgroups, with its unit; or null. */
const struct proc *unit_find_outside(const struct unit *, const struct tree *,
    struct unit *other);
