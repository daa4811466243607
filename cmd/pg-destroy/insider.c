/* Running inside what we destroy, and living to print the result. */
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/sig.h"
#include "destroy.h"

int
insider_find(struct insider *insider)
{
	if (jobs_lineage(&insider->lineage) == -1)
		return -1;
	ARRAY_FOREACH(member, &insider->lineage) {
		struct job job;

		if (record_keeper_id(member->proc.name) != NULL &&
		    jobs_of_guard(&member->proc, &job) &&
		    (pidset_add(&insider->guards, job.keeper.pid) == -1 ||
			pidset_add(&insider->guards, job.front.pid) == -1))
			return -1;
	}
	return 0;
}

bool
insider_is_in(const struct insider *insider, const struct target *target)
{
	if (target->kind == TARGET_JOB)
		return pidset_has(&insider->guards, target->job.keeper.pid);
	if ((target->kind == TARGET_GROUP && target->pid == getpgrp()) ||
	    (target->kind == TARGET_SESSION && target->pid == getsid(0)))
		return true;
	ARRAY_FOREACH(ancestor, &insider->lineage)
		if (tree_find(&target->members, ancestor->proc.pid) != NULL)
			return true;
	return false;
}

/* Gets out of the way of signals and group kills; asks each keeper to wait. */
void
insider_withdraw(struct insider *insider)
{
	const bool leader = getpgrp() == getpid();
	sigset_t all;

	sig_fill(&all);
	sig_mask(SIG_BLOCK, &all, NULL);
	setpgid(0, 0);
	ARRAY_FOREACH(member, &insider->lineage) {
		if (!pidset_has(&insider->guards, member->proc.pid) ||
		    record_keeper_id(member->proc.name) == NULL)
			continue;
		task_request(&member->proc, (struct request){ 0 });
		/* As a command, we lead a group that dies with its keeper. */
		if (leader)
			setpgid(0, member->proc.pid);
	}
}

/* With the rest gone, the guards above us end when we do. */
void
insider_spare(const struct insider *insider, struct tree *tree)
{
	ARRAY_FOREACH(member, tree)
		member->spared = pidset_has(&insider->guards, member->proc.pid);
}

/* Those cannot end first, nor can another pg-destroy that waits as we do. */
bool
insider_is_last(const struct insider *insider, const struct tree *tree)
{
	ARRAY_FOREACH(member, tree)
		if (!pidset_has(&insider->guards, member->proc.pid) &&
		    !(insider->inside &&
			strcmp(member->proc.name, "pg-destroy") == 0))
			return false;
	return true;
}

void
insider_free(struct insider *insider)
{
	tree_free(&insider->lineage);
	pidset_free(&insider->guards);
}
