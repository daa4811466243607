#include <bsd/string.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "proc/inspect.h"
#include "unit.h"

/* A service manager keeps itself here, within the unit that runs it. */
#define MANAGER_SCOPE "init.scope"

/* systemd has a hierarchy of its own, or uses the unified one, which is last.
 */
static void
name_find(struct unit *unit)
{
	char text[sizeof(unit->cgroups)], *path;

	strlcpy(text, unit->cgroups, sizeof(text));
	path = strstr(text, ":name=systemd:") ?: strstr(text, "::") ?: text;
	path += strcspn(path, "/");
	path[strcspn(path, "\n")] = '\0';
	strlcpy(unit->name, path, sizeof(unit->name));
	unit->service = false;
	for (const char *part; (part = strsep(&path, "/")) != nullptr;) {
		const bool service = fnmatch("*.service", part, 0) == 0;

		if (service ||
		    (fnmatch("*.scope", part, 0) == 0 &&
			strcmp(part, MANAGER_SCOPE) != 0)) {
			strlcpy(unit->name, part, sizeof(unit->name));
			unit->service = service;
		}
	}
}

int
unit_read(pid_t pid, struct unit *unit)
{
	if (inspect_cgroups(pid, unit->cgroups, sizeof(unit->cgroups)) == -1)
		return -1;
	name_find(unit);
	return 0;
}

bool
unit_is_other_service(const struct unit *unit)
{
	struct unit own;

	return unit->service &&
	    (unit_read(getpid(), &own) == -1 ||
		strcmp(own.cgroups, unit->cgroups) != 0);
}

static bool
is_manager(pid_t pid)
{
	struct unit unit;

	return pid == 1 ||
	    (unit_read(pid, &unit) == 0 &&
		strstr(unit.cgroups, "/" MANAGER_SCOPE "\n") != nullptr);
}

/*
 * The manager is the parent of the main process, but also of the service's
 * orphans, such as a server that a CI runner has left behind.  Those are
 * younger.
 */
bool
unit_is_led_by(const struct unit *unit, const struct proc *proc)
{
	struct pids siblings = {};
	struct proc manager, sibling;
	struct unit theirs;
	bool oldest = true;

	if (!is_manager(proc->ppid) || proc_read(proc->ppid, &manager) == -1)
		return false;
	table_children_now(&manager, &siblings);
	for (size_t i = 0; oldest && i < siblings.count; i++)
		oldest = unit_read(siblings.at[i], &theirs) == -1 ||
		    strcmp(theirs.cgroups, unit->cgroups) != 0 ||
		    proc_read(siblings.at[i], &sibling) == -1 ||
		    proc_compare(&sibling, proc) >= 0;
	free(siblings.at);
	return oldest;
}

/* A process that is exiting shows no cgroup of its own, and has no memory. */
const struct proc *
unit_find_outside(const struct unit *unit, const struct tree *tree,
    struct unit *other)
{
	ARRAY_FOREACH(member, tree)
		if (unit_read(member->proc.pid, other) == 0 &&
		    strcmp(other->cgroups, unit->cgroups) != 0 &&
		    proc_refresh(&member->proc) == 0 && member->proc.pages > 0)
			return &member->proc;
	return nullptr;
}
