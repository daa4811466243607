#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/sig.h"
#include "insider.h"

int
insider_find(struct insider *insider, const struct tree *ancestors)
{
	struct job job;

	insider->is_peer = insider_is_peer;
	ARRAY_FOREACH(ancestor, ancestors)
		if (job_of_keeper(&ancestor->proc, &job) &&
		    (pidset_add(&insider->guards, job.keeper.pid) == -1 ||
			pidset_add(&insider->guards, job.front.pid) == -1))
			return -1;
	return 0;
}

bool
insider_is_in(const struct insider *insider, const struct tree *ancestors,
    const struct target *target)
{
	if (target->kind == TARGET_JOB)
		return pidset_has(&insider->guards, target->job.keeper.pid);
	if ((target->kind == TARGET_GROUP && target->pid == getpgrp()) ||
	    (target->kind == TARGET_SESSION && target->pid == getsid(0)))
		return true;
	ARRAY_FOREACH(ancestor, ancestors)
		if (tree_find(&target->members, ancestor->proc.pid) != NULL)
			return true;
	return false;
}

void
insider_withdraw(struct tree *ancestors)
{
	const bool leader = getpgrp() == getpid();
	sigset_t all;

	sig_fill(&all);
	sig_mask(SIG_BLOCK, &all, NULL);
	setpgid(0, 0);
	ARRAY_FOREACH(ancestor, ancestors) {
		struct job job;

		if (!job_of_keeper(&ancestor->proc, &job))
			continue;
		keeper_request(&job.keeper, (struct request){ 0 });
		/* As a command, we lead a group that dies with its keeper. */
		if (leader)
			setpgid(0, job.keeper.pid);
	}
}

bool
insider_is_peer(const struct proc *proc)
{
	return strcmp(proc->name, "pg-destroy") == 0;
}
