#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "proc/inspect.h"
#include "respawn.h"
#include "select/port_or_socket.h"
#include "unit.h"

/* How long a new process is given to take the place. */
static constexpr msec_t WATCH = SECOND;
/* And a service that has ended with its listener, to be started again. */
static constexpr msec_t RESTART_WATCH = 10 * SECOND;

static int
parent_add(struct respawn *respawn, pid_t pid)
{
	struct pids children = {};
	struct proc parent;

	if (proc_read(pid, &parent) == -1)
		return 0;

	int result = tree_add(&respawn->parents, &parent) == -1 ?
	    -1 :
	    table_children_now(&parent, &children);

	ARRAY_FOREACH(child, &children)
		if (pidset_add(&respawn->old_children, *child) == -1)
			result = -1;
	free(children.at);
	return result;
}

/* A parent that is known already has this holder among its old children. */
int
respawn_prepare(struct respawn *respawn, const struct targets *targets,
    const struct criterion *place)
{
	respawn->place = place;
	ARRAY_FOREACH(target, targets) {
		struct unit unit;

		if (target->kind != TARGET_TREE ||
		    pidset_has(&respawn->old_children, target->pid))
			continue;

		const pid_t parent = target->members.at[0].proc.ppid;

		respawn->in_service |= unit_read(target->pid, &unit) == 0 &&
		    unit_is_other_service(&unit);
		if (parent > 1 && parent_add(respawn, parent) == -1)
			return -1;
	}
	return 0;
}

/* Is a parent still reacting to the death, or has it started something? */
static bool
parents_are_busy(struct respawn *respawn)
{
	struct pids children = {};
	bool busy = false;

	tree_prune(&respawn->parents);
	ARRAY_FOREACH(parent, &respawn->parents)
		busy |= inspect_is_running(parent->proc.pid) ||
		    table_children_now(&parent->proc, &children) == -1;
	ARRAY_FOREACH(child, &children)
		busy |= !pidset_has(&respawn->old_children, *child);
	free(children.at);
	return busy;
}

static const char *
port_reason(const struct member *)
{
	return "holds the port";
}

static const char *
socket_reason(const struct member *)
{
	return "holds the socket";
}

/* The result of the place itself, whose survivors are its new holders. */
static int
failure_add(const struct respawn *respawn, struct tasks *tasks)
{
	const char *kind = respawn->place->selector->option.name;
	struct task task = { .target = &respawn->holders.at[0],
		.ending.record_fd = -1 };

	task.ending.stop.reason =
	    strcmp(kind, "port") == 0 ? port_reason : socket_reason;
	snprintf(task.label, sizeof(task.label), "%s %s", kind,
	    respawn->place->text);
	ARRAY_FOREACH(holder, &respawn->holders)
		ARRAY_FOREACH(member, &holder->members)
			tree_add(&task.ending.stop.tree, &member->proc);
	ending_fail(&task.ending);
	if (ARRAY_PUSH(tasks, task) == -1)
		return -1;
	memmove(tasks->at + 1, tasks->at, (tasks->count - 1) * sizeof(task));
	tasks->at[0] = task;
	return 0;
}

int
respawn_check(struct respawn *respawn, struct tasks *tasks)
{
	const size_t parents = respawn->parents.count;
	const msec_t began = clock_now();

	for (;; clock_sleep(clock_after(2 + (clock_now() - began) / 64))) {
		const bool busy = parents_are_busy(respawn),
			   ended = respawn->in_service &&
		    respawn->parents.count < parents,
			   last = clock_passed(began +
				      (ended ? RESTART_WATCH : WATCH)) ||
		    (!respawn->in_service && !busy);

		if (place_holders(&respawn->holders, respawn->place) == -1)
			return -1;
		if (respawn->holders.count > 0)
			return failure_add(respawn, tasks);
		if (last)
			return 0;
	}
}

void
respawn_free(struct respawn *respawn)
{
	tree_free(&respawn->parents);
	targets_free(&respawn->holders);
	pidset_free(&respawn->old_children);
}
