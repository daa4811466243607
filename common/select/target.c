#include <stdlib.h>

#include "base/array.h"
#include "job/abandoned.h"
#include "select/target.h"

static int
targets_add_job(struct targets *targets, const struct job *job)
{
	struct target target = {
		.kind = TARGET_JOB, .job = *job, .members.reaper = job->keeper
	};

	target.pid = job->front.pid != 0 ? job->front.pid : job->keeper.pid;
	return ARRAY_PUSH(targets, target);
}

int
targets_add_jobs(struct targets *targets, const struct jobs *jobs)
{
	ARRAY_FOREACH(job, jobs)
		if (targets_add_job(targets, job) == -1)
			return -1;
	return 0;
}

static int
targets_take(struct targets *targets, struct target *target, int result)
{
	if (result == 0 && ARRAY_PUSH(targets, *target) == 0)
		return 0;
	tree_free(&target->members);
	return -1;
}

int
targets_add_tree(struct targets *targets, const struct proc *root)
{
	struct target target = { .kind = TARGET_TREE, .pid = root->pid };

	return targets_take(targets, &target, tree_add(&target.members, root));
}

int
targets_add_process(struct targets *targets, const struct proc *proc)
{
	struct job job;

	return job_of_guard(proc, &job) ? targets_add_job(targets, &job) :
					  targets_add_tree(targets, proc);
}

int
targets_add_set(struct targets *targets, enum target_kind kind, pid_t id)
{
	struct target target = { .kind = kind, .pid = id };
	int result = tree_add_set(&target.members,
	    kind == TARGET_GROUP ? id : 0, kind == TARGET_SESSION ? id : 0);

	if (result == 0 && target.members.count == 0)
		return 0;
	return targets_take(targets, &target, result);
}

static int
abandoned_add(const struct job *job, struct tree *members, void *targets)
{
	struct target target = { TARGET_ABANDONED, members->at[0].proc.pid,
		*job, *members, false };

	return targets_take(targets, &target, 0);
}

int
targets_add_abandoned(struct targets *targets, const struct jobs *live)
{
	return abandoned_each(live, abandoned_add, targets);
}

int
targets_trace(struct targets *targets)
{
	struct table table = { 0 };
	int result = 0;

	ARRAY_FOREACH(target, targets) {
		if (!target->traced &&
		    tree_grow(&target->members, &table) == -1)
			result = -1;
		target->traced = true;
	}
	table_free(&table);
	return result;
}

int
targets_pids(const struct targets *targets, struct pids *pids)
{
	struct pidset seen = { 0 };
	int result = 0;

	ARRAY_FOREACH(target, targets)
		ARRAY_FOREACH(member, &target->members)
			if (!pidset_has(&seen, member->proc.pid) &&
			    (pidset_add(&seen, member->proc.pid) == -1 ||
				ARRAY_PUSH(pids, member->proc.pid) == -1))
				result = -1;
	pidset_free(&seen);
	return result;
}

void
targets_keep(struct targets *targets, target_test *wanted, void *context)
{
	size_t kept = 0;

	ARRAY_FOREACH(target, targets)
		if (wanted(target, context))
			targets->at[kept++] = *target;
		else
			tree_free(&target->members);
	targets->count = kept;
}

/* Once a target has been kept, its own pid counts as covered too. */
static bool
is_uncovered(const struct target *target, void *covered)
{
	if (pidset_has(covered, target->pid))
		return false;
	pidset_add(covered, target->pid);
	return true;
}

int
targets_merge(struct targets *targets)
{
	struct pidset covered = { 0 };
	int result = targets->count > 1 ? targets_trace(targets) : 0;

	ARRAY_FOREACH(target, targets)
		ARRAY_FOREACH(member, &target->members)
			if (member->proc.pid != target->pid &&
			    pidset_add(&covered, member->proc.pid) == -1)
				result = -1;
	targets_keep(targets, is_uncovered, &covered);
	pidset_free(&covered);
	return result;
}

void
targets_free(struct targets *targets)
{
	ARRAY_FOREACH(target, targets)
		tree_free(&target->members);
	free(targets->at);
	*targets = (struct targets){ 0 };
}

bool
target_has_member_in(const struct target *target, void *set)
{
	ARRAY_FOREACH(member, &target->members)
		if (pidset_has(set, member->proc.pid))
			return true;
	return false;
}

bool
target_is_job(const struct target *target)
{
	return target->kind == TARGET_JOB || target->kind == TARGET_ABANDONED;
}

const char *
target_kind_name(const struct target *target)
{
	if (target_is_job(target))
		return "job";
	if (target->kind == TARGET_GROUP)
		return "group";
	return target->kind == TARGET_SESSION ? "session" : "tree";
}
