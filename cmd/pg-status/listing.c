/* The two lists that need no selector: all jobs, and all process groups. */
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "status.h"

/* Which job each member is in, sorted by pid and then innermost first. */
struct homes {
	struct home {
		pid_t pid;
		size_t size, job;
	} * at;
	size_t count;
};

static int
home_compare(const void *left, const void *right)
{
	const struct home *a = left, *b = right;

	return a->pid != b->pid ? a->pid - b->pid :
				  (a->size > b->size) - (a->size < b->size);
}

static int
pid_compare(const void *key, const void *home)
{
	return *(const pid_t *)key - ((const struct home *)home)->pid;
}

static int
homes_make(struct homes *homes, const struct targets *jobs)
{
	for (size_t i = 0; i < jobs->count; i++)
		ARRAY_FOREACH(member, &jobs->at[i].members)
			if (jobs->at[i].kind == TARGET_JOB &&
			    ARRAY_PUSH(homes,
				((struct home){ member->proc.pid,
				    jobs->at[i].members.count, i })) == -1)
				return -1;
	if (homes->count > 0)
		qsort(homes->at, homes->count, sizeof(*homes->at),
		    home_compare);
	return 0;
}

static ssize_t
homes_find(const struct homes *homes, pid_t pid)
{
	const size_t i = array_seek(&pid, homes->at, homes->count,
	    sizeof(*homes->at), pid_compare);

	return i < homes->count && homes->at[i].pid == pid ?
	    (ssize_t)homes->at[i].job :
	    -1;
}

ssize_t *
listing_parents(const struct targets *targets)
{
	struct homes homes = { 0 };
	ssize_t *parents = homes_make(&homes, targets) == 0 ?
	    calloc(targets->count + 1, sizeof(*parents)) :
	    NULL;

	for (size_t i = 0; parents != NULL && i < targets->count; i++)
		parents[i] = homes_find(&homes, targets->at[i].pid);
	free(homes.at);
	return parents;
}

static bool
is_users(const struct target *target, void *context)
{
	const struct query *query = context;

	return !query->user_given || query->user == ANY_USER ||
	    summary_user(target) == query->user;
}

int
listing_jobs(struct targets *targets, const struct query *query)
{
	struct jobs live = { 0 };
	int result =
	    jobs_list(&live) == -1 || targets_add_jobs(targets, &live) == -1 ?
	    -1 :
	    targets_add_abandoned(targets, &live);

	targets_keep(targets, is_users, (void *)query);
	free(live.at);
	return result;
}

static int
group_compare(const void *left, const void *right)
{
	const struct proc *a = left, *b = right;

	return a->pgid != b->pgid ? a->pgid - b->pgid : proc_compare(a, b);
}

static int
groups_add(struct targets *groups)
{
	struct table table = { 0 };
	int result = table_load(&table);

	if (table.count > 0)
		qsort(table.at, table.count, sizeof(*table.at), group_compare);
	for (size_t i = 0; result == 0 && i < table.count; i++) {
		const struct proc *proc = &table.at[i];

		if (proc->kernel || proc->pid == getpid())
			continue;
		if (groups->count == 0 ||
		    groups->at[groups->count - 1].pid != proc->pgid)
			result = ARRAY_PUSH(groups,
			    ((struct target){ .kind = TARGET_GROUP,
				.pid = proc->pgid,
				.traced = true }));
		if (result == 0)
			result =
			    tree_add(&groups->at[groups->count - 1].members,
				proc);
	}
	table_free(&table);
	return result;
}

/* A group within a job, or its keeper's, bears the job's id and name. */
static int
groups_label(struct targets *groups)
{
	struct targets jobs = { 0 };
	struct homes homes = { 0 };
	struct jobs live = { 0 };
	int result =
	    jobs_list(&live) == -1 || targets_add_jobs(&jobs, &live) == -1 ?
	    -1 :
	    targets_trace(&jobs);

	for (size_t i = 0; result == 0 && i < jobs.count; i++)
		result = tree_add(&jobs.at[i].members, &jobs.at[i].job.keeper);
	if (result == 0)
		result = homes_make(&homes, &jobs);
	ARRAY_FOREACH(group, groups) {
		ssize_t home = result == 0 ?
		    homes_find(&homes, group->members.at[0].proc.pid) :
		    -1;

		if (home != -1)
			group->job = jobs.at[home].job;
	}
	targets_free(&jobs);
	free(homes.at);
	free(live.at);
	return result;
}

int
listing_groups(struct targets *groups, const struct query *query,
    const struct targets *selected)
{
	struct pidset wanted = { 0 };
	int result = groups_add(groups);

	for (size_t i = 0;
	     result == 0 && selected != NULL && i < selected->count; i++)
		result = tree_index(&selected->at[i].members, &wanted);
	if (result == 0 && selected != NULL)
		targets_keep(groups, target_has_member_in, &wanted);
	else if (result == 0)
		targets_keep(groups, is_users, (void *)query);
	pidset_free(&wanted);
	return result == 0 ? groups_label(groups) : -1;
}
