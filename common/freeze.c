#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "array.h"
#include "freeze.h"
#include "retry.h"
#include "stray.h"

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
	    strcmp(member->proc.name, "pg-destroy") != 0;
}

/* Returns true if some member may still be running. */
static bool
members_freeze(struct tree *tree)
{
	struct pidset shell_jobs = { 0 };
	bool moving = false;

	shell_jobs_find(tree, &shell_jobs);
	ARRAY_FOREACH(member, tree)
		if (member->frozen)
			moving |=
			    member->error == 0 && member->proc.state == 'R';
		else if (may_freeze(member, &shell_jobs)) {
			tree_signal(tree, member, SIGSTOP);
			moving = true;
		}
	pidset_free(&shell_jobs);
	return moving;
}

void
freeze_tree(struct tree *tree, msec_t deadline)
{
	members_freeze(tree);
	do
		RETRY(stray_trace(tree));
	while (members_freeze(tree) && !clock_passed(deadline));
}
