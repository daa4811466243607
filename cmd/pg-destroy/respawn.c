/* A port that was freed, and the supervisor that may fill it again. */
#include <errno.h>
#include <stdlib.h>

#include "base/array.h"
#include "destroy.h"

/* How long a new process is given to take the port. */
#define WATCH SECOND

int
respawn_prepare(struct respawn *respawn, const struct targets *targets,
    const struct selector *selector)
{
	struct selector rest = *selector;

	/* Where it only narrows, the port may be another namespace's. */
	rest.port = 0;
	if (!selector_is_empty(&rest))
		return 0;
	respawn->port = selector->port;
	ARRAY_FOREACH(target, targets) {
		struct proc parent;

		if (target->members.count > 0 &&
		    target->members.at[0].proc.ppid > 1 &&
		    proc_read(target->members.at[0].proc.ppid, &parent) == 0 &&
		    tree_add(&respawn->parents, &parent) == -1)
			return -1;
	}
	ARRAY_FOREACH(parent, &respawn->parents)
		if (snapshot_children_now(&parent->proc, &respawn->elders) ==
		    -1)
			return -1;
	return 0;
}

/* Is a parent still reacting to the death, or has it started something? */
static bool
parents_stir(struct respawn *respawn)
{
	struct pids children = { 0 };
	bool stirring = false;

	tree_prune(&respawn->parents);
	ARRAY_FOREACH(parent, &respawn->parents)
		stirring |= parent->proc.state == 'R' ||
		    parent->proc.state == 'D' ||
		    snapshot_children_now(&parent->proc, &children) == -1;
	ARRAY_FOREACH(child, &children)
		stirring |= !pids_has(&respawn->elders, *child);
	free(children.at);
	return stirring;
}

static bool
port_is_held(int port, struct task *task)
{
	struct targets holders = { 0 };
	bool held = targets_add_port(&holders, port) == -1 || holders.count > 0;

	ARRAY_FOREACH(holder, &holders)
		ARRAY_FOREACH(member, &holder->members) {
			member->error = EADDRINUSE;
			ARRAY_PUSH(&task->stop.tree, *member);
		}
	targets_free(&holders);
	return held;
}

void
respawn_check(struct respawn *respawn, struct tasks *tasks)
{
	const msec_t deadline = clock_after(WATCH);
	bool watching = respawn->port != 0 && tasks->count > 0;

	ARRAY_FOREACH(task, tasks)
		watching &= task->scope != SCOPE_FAILED;
	while (watching) {
		struct task *task = &tasks->at[tasks->count - 1];

		watching = parents_stir(respawn) && !clock_passed(deadline);
		task->stop.tree.count = 0;
		if (port_is_held(respawn->port, task)) {
			task->scope = SCOPE_FAILED;
			task->stop.phase = STOP_FAILED;
			break;
		}
		if (watching)
			clock_sleep(clock_after(2));
	}
	tree_free(&respawn->parents);
	free(respawn->elders.at);
}
