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

	target.pid = target_head(&target)->pid;
	return ARRAY_PUSH(targets, target);
}

static void
target_free(struct target *target)
{
	tree_free(&target->members);
	free(target->sockets.at);
}

int
targets_take(struct targets *targets, struct target *target, int result)
{
	if (result == 0 && ARRAY_PUSH(targets, *target) == 0)
		return 0;
	target_free(target);
	return -1;
}

static int
abandoned_add(const struct job *job, struct tree *members, void *targets)
{
	struct target target = { .kind = TARGET_ABANDONED,
		.pid = members->at[0].proc.pid,
		.job = *job,
		.members = *members };

	return targets_take(targets, &target, 0);
}

int
targets_add_jobs(struct targets *targets, bool abandoned)
{
	struct jobs live;
	int result = jobs_list(&live);

	for (size_t i = 0; result == 0 && i < live.count; i++)
		result = targets_add_job(targets, &live.at[i]);
	if (result == 0 && abandoned)
		result = abandoned_each(&live, abandoned_add, targets);
	free(live.at);
	return result;
}

int
targets_add_tree(struct targets *targets, const struct proc *root)
{
	struct target target = { .kind = TARGET_TREE, .pid = root->pid };

	return targets_take(targets, &target, tree_add(&target.members, root));
}

int
targets_add_process(struct targets *targets, const struct proc *proc,
    struct table *table)
{
	struct job job;

	return job_of_guard(proc, table, &job) ?
	    targets_add_job(targets, &job) :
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
target_trace(struct target *target, struct table *table)
{
	const bool traced = target->traced;

	target->traced = true;
	return traced ? 0 : tree_grow(&target->members, table);
}

int
targets_trace(struct targets *targets)
{
	struct table table = {};
	int result = 0;

	ARRAY_FOREACH(target, targets)
		result |= target_trace(target, &table);
	table_free(&table);
	return result;
}

int
targets_pids(const struct targets *targets, struct pids *pids)
{
	struct pidset seen = {};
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
			target_free(target);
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

static int
age_compare(const void *left, const void *right)
{
	return proc_compare(target_head(*(struct target *const *)left),
	    target_head(*(struct target *const *)right));
}

/* The oldest are traced first, so that those within them never are. */
static int
targets_cover(struct targets *targets, struct pidset *covered)
{
	struct target **order = calloc(targets->count, sizeof(*order));
	struct table table = {};
	int result = 0;

	if (order == nullptr)
		return -1;
	for (size_t i = 0; i < targets->count; i++)
		order[i] = &targets->at[i];
	qsort(order, targets->count, sizeof(*order), age_compare);
	for (size_t i = 0; result == 0 && i < targets->count; i++) {
		if (pidset_has(covered, order[i]->pid))
			continue;
		result = target_trace(order[i], &table);
		ARRAY_FOREACH(member, &order[i]->members)
			if (member->proc.pid != order[i]->pid &&
			    pidset_add(covered, member->proc.pid) == -1)
				result = -1;
	}
	table_free(&table);
	free(order);
	return result;
}

int
targets_merge(struct targets *targets)
{
	struct pidset covered = {};
	const int result =
	    targets->count > 1 ? targets_cover(targets, &covered) : 0;

	targets_keep(targets, is_uncovered, &covered);
	pidset_free(&covered);
	return result;
}

void
targets_free(struct targets *targets)
{
	ARRAY_FOREACH(target, targets)
		target_free(target);
	free(targets->at);
	*targets = (struct targets){};
}

const struct proc *
target_head(const struct target *target)
{
	static const struct proc unknown = { .state = PROC_UNKNOWN };

	if (target->kind == TARGET_JOB)
		return target->job.front.pid != 0 ? &target->job.front :
						    &target->job.keeper;
	return target->members.count > 0 ? &target->members.at[0].proc :
					   &unknown;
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
