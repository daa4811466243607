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

#define STALL ((msec_t)20)
#define QUICK_TIME ((msec_t)250)
#define GUEST_TIME SECOND

static int
brood_list(struct pids *children)
{
	const struct proc self = proc_self();

	return snapshot_children_now(&self, children);
}

/* Notes the processes that are below us before there is a job. */
int
brood_estrange(struct guard *guard)
{
	const int peek = WEXITED | WNOHANG | WNOWAIT | __WALL;
	siginfo_t info;

	if (waitid(P_ALL, 0, &info, peek) == -1 && errno == ECHILD)
		return 0;
	guard->brood.strangers.reaper = proc_self();
	return tree_trace(&guard->brood.strangers);
}

/*
 * The front now has the keeper's children, mixed with any orphans of strangers.
 * Off a terminal, no member is in a group that is older than the job.
 */
void
brood_inherit(struct guard *guard)
{
	struct tree *strangers = &guard->brood.strangers;
	struct pids children = { 0 };
	struct pidset groups = { 0 };
	struct proc child;

	ARRAY_FOREACH(stranger, strangers)
		if (!guard->terminal || stranger->proc.pgid != getpgrp())
			pidset_add(&groups, stranger->proc.pgid);
	if (strangers->count > 0)
		brood_list(&children);
	tree_prune(strangers);
	ARRAY_FOREACH(pid, &children)
		if (proc_read(*pid, &child) == 0 &&
		    pidset_has(&groups, child.pgid))
			tree_add(strangers, &child);
	guard->stop.tree.strangers = strangers;
	pidset_free(&groups);
	free(children.at);
}

static void
child_reaped(struct guard *guard, pid_t pid, int status)
{
	struct brood *brood = &guard->brood;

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
	if (guard->stop.phase < STOP_KILL)
		return;
	guard->stop.killed +=
	    WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
	brood->next_round = --brood->dying > 0 ? clock_after(STALL) : 0;
}

/* The front never gets ECHILD while it has children from before the job. */
static bool
only_strangers(const struct brood *brood)
{
	struct pids children = { 0 };
	bool only = brood->strangers.count > 0 && brood_list(&children) == 0;

	ARRAY_FOREACH(pid, &children)
		only = only && tree_find(&brood->strangers, *pid) != NULL;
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

	brood->hosting = !clock_passed(brood->began + GUEST_TIME);
	ARRAY_FOREACH(member, &guard->stop.tree)
		member->spared &= brood->hosting;
}

static int
children_kill(const struct guard *guard)
{
	struct pids children = { 0 };
	struct pidset spared = { 0 };
	int killed = 0, result = tree_index(&guard->brood.strangers, &spared);

	ARRAY_FOREACH(member, &guard->stop.tree)
		if (member->spared)
			pidset_add(&spared, member->proc.pid);
	if (result == 0)
		brood_list(&children);
	ARRAY_FOREACH(pid, &children) {
		if (pidset_has(&spared, *pid))
			continue;
		killpg(*pid, SIGKILL);
		killed += kill(*pid, SIGKILL) == 0;
	}
	pidset_free(&spared);
	free(children.at);
	return killed;
}

void
brood_kill(struct guard *guard)
{
	struct brood *brood = &guard->brood;

	if (!clock_passed(brood->next_round))
		return;
	if (brood->began == 0) {
		brood->began = clock_now();
		brood->next_sweep = brood->began + QUICK_TIME;
	}
	if (brood->hosting)
		guests_hurry(guard);
	brood->dying = children_kill(guard);
	if (clock_passed(brood->next_sweep)) {
		stop_sweep(&guard->stop);
		brood->next_sweep = clock_after(STALL);
	}
	brood->next_round = clock_after(STALL);
}
