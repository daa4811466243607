#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "listing.h"
#include "need.h"
#include "proc/parallel.h"

static int
keeper_seek(const void *keeper, const void *item)
{
	const struct target *target = item;

	return target->kind == TARGET_JOB ?
	    proc_compare(keeper, &target->job.keeper) :
	    -1;
}

const struct target *
listing_parent(const struct targets *targets, const struct target *target)
{
	const struct target *parent = nullptr;
	struct proc keeper = { .pid = target->pid };
	struct job job;

	while (parent == nullptr && target_is_job(target) &&
	    job_around(&keeper, &job))
		parent = bsearch(&keeper, targets->at, targets->count,
		    sizeof(*parent), keeper_seek);
	return parent;
}

static bool
is_users(const struct target *target, void *user)
{
	return target_is_job(target) ? target->job.user == *(uid_t *)user :
				       target->members.count > 0;
}

void
listing_keep_user(struct targets *targets, uid_t user)
{
	ARRAY_FOREACH(target, targets) {
		size_t kept = 0;

		if (target_is_job(target))
			continue;
		ARRAY_FOREACH(member, &target->members)
			if (proc_user(member->proc.pid) == user)
				target->members.at[kept++] = *member;
		target->members.count = kept;
	}
	targets_keep(targets, is_users, &user);
}

static struct answer
proc_ask(pid_t pid)
{
	struct proc proc;

	return proc_read(pid, &proc) == 0 && !proc.kernel ?
	    answer_copy(&proc, sizeof(proc)) :
	    (struct answer){};
}

static int
group_compare(const void *left, const void *right)
{
	const struct proc *a = left, *b = right;

	return a->pgid != b->pgid ? a->pgid - b->pgid : proc_compare(a, b);
}

static int
group_seek(const void *pgid, const void *group)
{
	return *(const pid_t *)pgid - ((const struct target *)group)->pid;
}

/* A group bears the id and name of its first process's job. */
static void
group_label(struct targets *groups, const struct proc *proc,
    const struct job *job)
{
	struct target *group = bsearch(&proc->pgid, groups->at, groups->count,
	    sizeof(*group), group_seek);

	if (group != nullptr && target_head(group)->pid == proc->pid)
		group->job = *job;
}

/* An inner job is the younger, and so has the last word. */
static void
groups_label(struct targets *groups, struct jobs *jobs)
{
	struct table table = {};

	jobs_sort(jobs);
	ARRAY_FOREACH(job, jobs) {
		struct tree members = { .reaper = job->keeper };

		need(tree_grow(&members, &table) == 0);
		group_label(groups, &job->keeper, job);
		ARRAY_FOREACH(member, &members)
			group_label(groups, &member->proc, job);
		tree_free(&members);
	}
	table_free(&table);
}

static void
groups_add(struct targets *groups)
{
	size_t count;
	struct proc *all =
	    parallel_survey(proc_ask, false, sizeof(*all), &count);
	const pid_t self = getpid();
	struct jobs jobs = {};
	struct job job;

	need(all != nullptr);
	qsort(all, count, sizeof(*all), group_compare);
	for (const struct proc *proc = all; proc < all + count; proc++) {
		const struct target group = {
			.kind = TARGET_GROUP, .pid = proc->pgid, .traced = true
		};

		if (proc->pid == self)
			continue;
		if (groups->count == 0 ||
		    groups->at[groups->count - 1].pid != proc->pgid)
			need(ARRAY_PUSH(groups, group) == 0);
		need(tree_add(&groups->at[groups->count - 1].members, proc) ==
		    0);
		if (job_of_keeper(proc, &job))
			need(ARRAY_PUSH(&jobs, job) == 0);
	}
	groups_label(groups, &jobs);
	free(jobs.at);
	free(all);
}

void
listing_groups(struct targets *groups, struct targets *selected)
{
	struct pidset wanted = {};

	groups_add(groups);
	if (selected == nullptr)
		return;
	need(targets_trace(selected) == 0);
	ARRAY_FOREACH(target, selected)
		need(tree_index(&target->members, &wanted) == 0);
	targets_keep(groups, target_has_member_in, &wanted);
	pidset_free(&wanted);
}
