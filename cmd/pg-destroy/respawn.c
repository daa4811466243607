#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "respawn.h"
#include "select/port.h"

/* How long a new process is given to take the port. */
#define WATCH SECOND

int
respawn_prepare(struct respawn *respawn, const struct targets *targets,
    int port)
{
	respawn->port = port;
	ARRAY_FOREACH(target, targets) {
		struct proc parent;

		if (target->members.count > 0 &&
		    target->members.at[0].proc.ppid > 1 &&
		    proc_read(target->members.at[0].proc.ppid, &parent) == 0 &&
		    tree_add(&respawn->parents, &parent) == -1)
			return -1;
	}
	ARRAY_FOREACH(parent, &respawn->parents)
		if (table_children_now(&parent->proc, &respawn->old_children) ==
		    -1)
			return -1;
	return 0;
}

/* Is a parent still reacting to the death, or has it started something? */
static bool
parents_are_busy(struct respawn *respawn)
{
	struct pids children = { 0 };
	bool busy = false;

	tree_prune(&respawn->parents);
	ARRAY_FOREACH(parent, &respawn->parents)
		busy |= parent->proc.state == 'R' ||
		    parent->proc.state == 'D' ||
		    table_children_now(&parent->proc, &children) == -1;
	ARRAY_FOREACH(child, &children)
		busy |= !pids_has(&respawn->old_children, *child);
	free(children.at);
	return busy;
}

static const char *
holder_reason(const struct member *holder)
{
	(void)holder;
	return "holds the port";
}

/* The result of the port itself, whose survivors are its new holders. */
static int
failure_add(const struct respawn *respawn, struct tasks *tasks)
{
	struct task task = { .target = &respawn->holders.at[0],
		.ending = { .stop.reason = holder_reason, .record_fd = -1 } };

	snprintf(task.label, sizeof(task.label), "port %d", respawn->port);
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
	const msec_t deadline = clock_after(WATCH);

	for (;; clock_sleep(clock_after(2))) {
		const bool last =
		    !parents_are_busy(respawn) || clock_passed(deadline);

		if (port_holders(&respawn->holders, respawn->port) == -1)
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
	free(respawn->old_children.at);
}
