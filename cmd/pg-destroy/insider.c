#include <sys/prctl.h>

#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/sig.h"
#include "insider.h"
#include "proc/inspect.h"

/* Insiders know each other by this name, whatever their files are called. */
#define NAME "pg-destroy"

int
insider_find(struct insider *insider)
{
	struct job job;

	if (tree_add_ancestors(&insider->ancestors) == -1)
		return -1;
	ARRAY_FOREACH(ancestor, &insider->ancestors)
		if (job_of_keeper(&ancestor->proc, &job) &&
		    (pidset_add(&insider->guards, job.keeper.pid) == -1 ||
			pidset_add(&insider->guards, job.front.pid) == -1))
			return -1;
	return tree_index(&insider->ancestors, &insider->lineage);
}

void
insider_free(struct insider *insider)
{
	tree_free(&insider->ancestors);
	pidset_free(&insider->lineage);
	pidset_free(&insider->guards);
}

bool
insider_is_in(const struct insider *insider, const struct target *target)
{
	if (target->kind == TARGET_JOB)
		return pidset_has(&insider->guards, target->job.keeper.pid);
	if ((target->kind == TARGET_GROUP && target->pid == getpgrp()) ||
	    (target->kind == TARGET_SESSION && target->pid == getsid(0)))
		return true;
	ARRAY_FOREACH(member, &target->members)
		if (pidset_has(&insider->lineage, member->proc.pid))
			return true;
	return false;
}

void
insider_withdraw(const struct insider *insider)
{
	sigset_t all;

	sig_fill(&all);
	sig_mask(SIG_BLOCK, &all, nullptr);
	prctl(PR_SET_NAME, NAME);
	setpgid(0, 0);

	const bool command = pidset_has(&insider->guards, getppid());

	ARRAY_FOREACH(ancestor, &insider->ancestors) {
		struct job job;

		if (!job_of_keeper(&ancestor->proc, &job))
			continue;
		keeper_request(&job.keeper, (struct request){});
		/*
		 * When a keeper dies, the kernel kills the group that its
		 * command leads.  So as a command we move, in the end to the
		 * group of the outermost keeper, which is the last to die.
		 */
		if (command)
			setpgid(0, job.keeper.pid);
	}
}

bool
insider_spares(const struct insider *insider, const struct proc *proc)
{
	return insider != nullptr &&
	    (pidset_has(&insider->guards, proc->pid) ||
		(strcmp(proc->name, NAME) == 0 &&
		    (proc->blocked & SIGNAL_BIT(SIGTERM)) != 0));
}
