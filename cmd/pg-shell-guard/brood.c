/*
 * Reaping and killing our own children.  Their pids cannot be recycled, so
 * KILL needs no check; their orphans become ours for the next round; and
 * ECHILD is the kernel's proof that the job is empty.  What a few such rounds
 * do not finish is left to the ladder's slower sweep of the whole tree.
 */
#include <sys/wait.h>

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "array.h"
#include "guard.h"

#define STALL ((msec_t)20)
#define GUEST_TIME SECOND

enum { QUICK_ROUNDS = 6 };

int
brood_list(struct pids *children)
{
	const struct proc self = proc_self();

	return snapshot_children_now(&self, children);
}

static void
child_reaped(struct guard *guard, pid_t pid, int status)
{
	struct brood *brood = &guard->brood;

	if (WIFSTOPPED(status) || WIFCONTINUED(status)) {
		if (pid == guard->command)
			relay_suspension(
			    guard, WIFSTOPPED(status) ? WSTOPSIG(status) : 0);
		return;
	}
	if (pid == guard->command) {
		guard->command = 0;
		guard->command_status = status;
		relay_suspension(guard, 0);
	}
	pids_remove(&brood->strangers, pid);
	pids_remove(&guard->stop.tree.spared, pid);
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
		only = only && pids_has(&brood->strangers, *pid);
	free(children.at);
	return only;
}

bool
brood_reap(struct guard *guard)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status,
		    WNOHANG | WUNTRACED | WCONTINUED | __WALL)) != 0) {
		if (pid == -1 && errno == ECHILD)
			return true;
		if (pid != -1)
			child_reaped(guard, pid, status);
	}
	return only_strangers(&guard->brood);
}

void
brood_admit(struct guard *guard, pid_t guest)
{
	ARRAY_PUSH(&guard->stop.tree.spared, guest);
}

/* Guests get a moment to print their result.  Strangers are never ours. */
static void
spared_update(struct guard *guard)
{
	struct brood *brood = &guard->brood;
	struct pids *spared = &guard->stop.tree.spared;

	if (brood->rounds == 0)
		brood->guests_until = clock_after(GUEST_TIME);
	else if (clock_passed(brood->guests_until))
		spared->count = 0;
	ARRAY_FOREACH(pid, &brood->strangers)
		if (!pids_has(spared, *pid))
			ARRAY_PUSH(spared, *pid);
}

static int
children_kill(const struct pids *spared)
{
	struct pids children = { 0 };
	int killed = 0;

	brood_list(&children);
	ARRAY_FOREACH(pid, &children) {
		if (pids_has(spared, *pid))
			continue;
		killpg(*pid, SIGKILL);
		killed += kill(*pid, SIGKILL) == 0;
	}
	free(children.at);
	return killed;
}

void
brood_kill(struct guard *guard)
{
	struct brood *brood = &guard->brood;

	if (!clock_passed(brood->next_round))
		return;
	spared_update(guard);
	brood->dying = children_kill(&guard->stop.tree.spared);
	if (++brood->rounds > QUICK_ROUNDS && clock_passed(brood->next_sweep)) {
		stop_sweep(&guard->stop);
		brood->next_sweep = clock_after(STALL);
	}
	brood->next_round = clock_after(STALL);
}
