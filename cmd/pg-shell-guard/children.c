/*
 * Reaping and killing our own children.  Their pids cannot be recycled, so
 * KILL needs no check; their orphans become ours for the next round; and
 * ECHILD is the kernel's proof that the job is empty.  What such rounds do not
 * soon finish is left to the ladder's slower sweep of the whole tree.
 */
#include <sys/wait.h>

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "guard.h"

#define GUEST_TIME SECOND

static int
brood_list(struct pids *children)
{
	const struct proc self = proc_self();

	return table_children_now(&self, children);
}

/* Notes the processes that are below us before there is a job. */
int
brood_estrange(struct guard *guard)
{
	const int peek = WEXITED | WNOHANG | WNOWAIT | __WALL;
	siginfo_t info;

	if (waitid(P_ALL, 0, &info, peek) == -1 && errno == ECHILD)
		return 0;
	guard->brood.outsiders.reaper = proc_self();
	return tree_trace(&guard->brood.outsiders);
}

/*
 * The front now has the keeper's children, mixed with any orphans of outsiders.
 * Off a terminal, no member is in a group that is older than the job.
 */
void
brood_inherit(struct guard *guard)
{
	struct tree *outsiders = &guard->brood.outsiders;
	struct pids children = { 0 };
	struct pidset groups = { 0 };
	struct proc child;

	ARRAY_FOREACH(outsider, outsiders)
		if (!guard->terminal || outsider->proc.pgid != getpgrp())
			pidset_add(&groups, outsider->proc.pgid);
	if (outsiders->count > 0)
		brood_list(&children);
	tree_prune(outsiders);
	ARRAY_FOREACH(pid, &children)
		if (proc_read(*pid, &child) == 0 &&
		    pidset_has(&groups, child.pgid))
			tree_add(outsiders, &child);
	guard->stop.tree.outsiders = outsiders;
	pidset_free(&groups);
	free(children.at);
}

static void
child_reaped(struct guard *guard, pid_t pid, int status)
{
	if (WIFSTOPPED(status) || WIFCONTINUED(status)) {
		if (pid == guard->command)
			relay_suspension(guard,
			    WIFSTOPPED(status) ? WSTOPSIG(status) : 0);
		return;
	}
	if (pid == guard->command) {
		guard->command = 0;
		guard->command_status = status;
		relay_suspension(guard, 0);
	}
	stop_reaped(&guard->stop, status);
}

/* The front never gets ECHILD while it has children from before the job. */
static bool
only_strangers(const struct brood *brood)
{
	struct pids children = { 0 };
	bool only = brood->outsiders.count > 0 && brood_list(&children) == 0;

	ARRAY_FOREACH(pid, &children)
		only = only && tree_find(&brood->outsiders, *pid) != NULL;
	free(children.at);
	return only;
}

bool
brood_reap(struct guard *guard)
{
	const int any_change = WNOHANG | WUNTRACED | WCONTINUED | __WALL;
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, any_change)) != 0) {
		if (pid == -1 && errno == ECHILD)
			return true;
		if (pid != -1)
			child_reaped(guard, pid, status);
	}
	return only_strangers(&guard->brood);
}

void
brood_admit(struct guard *guard, pid_t pid)
{
	struct tree *members = &guard->stop.tree;
	struct member *guest;

	stop_trace(&guard->stop);
	if ((guest = tree_find(members, pid)) != NULL)
		guest->spared = guard->brood.hosting = true;
}

/* Guests get a moment to print their result. */
static void
guests_hurry(struct guard *guard)
{
	struct brood *brood = &guard->brood;

	if (brood->began == 0)
		brood->began = clock_now();
	brood->hosting = !clock_passed(brood->began + GUEST_TIME);
	ARRAY_FOREACH(member, &guard->stop.tree)
		member->spared &= brood->hosting;
}

void
brood_kill(struct guard *guard)
{
	if (guard->brood.hosting && guard->stop.phase >= STOP_KILL)
		guests_hurry(guard);
	stop_step(&guard->stop);
}
