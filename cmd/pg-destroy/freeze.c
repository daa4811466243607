#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/retry.h"
#include "freeze.h"
#include "insider.h"
#include "orphans.h"

/* How long to wait for all to stop, and for one blocked in the kernel. */
#define FREEZE_TIME (5 * SECOND)
#define BLOCKED_TIME SECOND

/*
 * A shell that saw its job stop would take the terminal from it; and were the
 * top of the job to end with the rest stopped, the kernel would hang them up.
 */
static void
shell_jobs_find(const struct tree *tree, struct pidset *groups)
{
	ARRAY_FOREACH(member, tree)
		if (member->proc.terminal &&
		    getpgid(member->proc.ppid) != member->proc.pgid)
			pidset_add(groups, member->proc.pgid);
}

/* Another pg-destroy forks nothing, and may be about to freeze us. */
static bool
may_freeze(const struct member *member, const struct pidset *shell_jobs)
{
	return !member->spared && !member->killed &&
	    !pidset_has(shell_jobs, member->proc.pgid) &&
	    !insider_is_peer(&member->proc);
}

static bool
threads_have_stopped(pid_t pid)
{
	struct pids tids = { 0 };
	bool stopped = proc_threads(pid, &tids) == 0;

	for (size_t i = 0; stopped && i < tids.count; i++)
		stopped =
		    strchr("TtZ", proc_thread_state(pid, tids.at[i])) != NULL;
	free(tids.at);
	return stopped;
}

/*
 * A fork that is under way goes on after STOP, so a member is still only when
 * all of its threads have stopped.  Its stat was read before its children, but
 * its threads after, so those need one more look.
 */
static bool
is_moving(struct member *member, bool await_blocked)
{
	const struct proc *proc = &member->proc;

	if (member->error != 0 || member->still)
		return false;
	if (proc->threads > 1) {
		member->still = threads_have_stopped(proc->pid);
		return member->still || await_blocked;
	}
	member->still = proc->state == 'T' || proc->state == 't';
	return !member->still && (proc->state == 'R' || await_blocked);
}

/* Returns true if some member may yet fork. */
static bool
members_freeze(struct tree *tree, bool await_blocked)
{
	struct pidset shell_jobs = { 0 };
	bool moving = false;

	shell_jobs_find(tree, &shell_jobs);
	ARRAY_FOREACH(member, tree)
		if (member->frozen)
			moving |= is_moving(member, await_blocked);
		else if (may_freeze(member, &shell_jobs)) {
			tree_signal(tree, member, SIGSTOP);
			member->still = false;
			moving = true;
		}
	pidset_free(&shell_jobs);
	return moving;
}

void
freeze_tree(struct tree *tree)
{
	const msec_t began = clock_now();

	members_freeze(tree, true);
	for (int look = 0;; look++) {
		if (look > 1) /* they need a CPU to stop */
			clock_sleep(clock_after(1));
		RETRY(orphans_trace(tree));
		if (!members_freeze(tree,
			!clock_passed(began + BLOCKED_TIME)) ||
		    clock_passed(began + FREEZE_TIME))
			return;
	}
}
