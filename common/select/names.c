#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/cli.h"
#include "select/names.h"

/*
 * The job at the least distance gets a name.  For one below ours, that is the
 * number of jobs in between.  For one directly in a job around ours, or at the
 * top level, it is AROUND plus the number of steps outward.
 */
enum { AROUND = PID_LAST, OUT_OF_SCOPE = INT_MAX };

struct name_key {
	const char *text;
	bool is_id; /* or else it is a name */
	struct target *job;
};

static int
key_compare(const void *left, const void *right)
{
	const struct name_key *a = left, *b = right;

	return strcasecmp(a->text, b->text) ?:
	    (a->job > b->job) - (a->job < b->job);
}

static int
key_seek(const void *text, const void *key)
{
	return strcasecmp(text, ((const struct name_key *)key)->text);
}

static bool
is_users(const struct names *names, const struct target *job)
{
	return names->user == ANY_USER || job->job.user == names->user;
}

static bool
is_wanted(const struct names *names, const struct target *job)
{
	return is_users(names, job) &&
	    names->abandoned == (job->kind == TARGET_ABANDONED);
}

static int
index_make(struct names *names)
{
	names->index.count = 0;
	names->unread = nullptr;
	ARRAY_FOREACH(each, &names->jobs) {
		const struct name_key id = { each->job.record.id, true, each },
				      name = { each->job.record.name, false,
					      each };

		if (ARRAY_PUSH(&names->index, id) == -1 ||
		    ARRAY_PUSH(&names->index, name) == -1)
			return -1;
		if (is_wanted(names, each) && !each->job.known)
			names->unread = id.text;
	}
	if (names->index.count > 0)
		qsort(names->index.at, names->index.count,
		    sizeof(struct name_key), key_compare);
	return 0;
}

static int
names_load(struct names *names, bool abandoned)
{
	struct proc self = proc_self();
	struct job job;

	if (names->has_live && (names->has_abandoned || !abandoned))
		return 0;
	while (!names->has_live && job_around(&self, &job))
		if (ARRAY_PUSH(&names->scopes, job.keeper.pid) == -1)
			return -1;
	targets_free(&names->jobs);
	if (targets_add_jobs(&names->jobs, abandoned) == -1)
		return -1;
	names->has_live = true;
	names->has_abandoned = abandoned;
	return index_make(names);
}

/* Returns the first key that is this name or id, or the next after key. */
static const struct name_key *
key_next(const struct names *names, const char *name,
    const struct name_key *key)
{
	const struct name_key *keys = names->index.at;
	size_t i = key != nullptr ?
	    (size_t)(key - keys) + 1 :
	    array_seek(name, keys, names->index.count, sizeof(*key), key_seek);

	for (; i < names->index.count && key_seek(name, &keys[i]) == 0; i++)
		if (keys[i].is_id || strcmp(name, keys[i].text) == 0)
			return &keys[i];
	return nullptr;
}

static int
key_distance(const struct names *names, const struct name_key *key)
{
	const struct pids *scopes = &names->scopes;
	struct proc keeper = { .pid =
				   key->job->job.keeper.pid ?: key->job->pid };
	struct job job;

	if (scopes->count == 0 || key->is_id)
		return 0;
	if (!job_around(&keeper, &job))
		return AROUND + (int)scopes->count;
	for (size_t i = 1; i < scopes->count; i++)
		if (keeper.pid == scopes->at[i])
			return AROUND + (int)i;

	int depth = 0;

	for (; keeper.pid != scopes->at[0]; depth++)
		if (!job_around(&keeper, &job))
			return OUT_OF_SCOPE;
	return depth;
}

/* The first copy gets the members, and targets_merge() drops any other. */
static int
job_select(struct targets *targets, struct target *job, const char *operand)
{
	struct target copy = *job;

	copy.operand = operand;
	job->members.at = nullptr;
	job->members.count = 0;
	return targets_take(targets, &copy, 0);
}

static void
miss_explain(const struct names *names, const char *name,
    struct selection *selection)
{
	const char *hint = strpbrk(name, "*?[^$|") != nullptr ?
	    "; names are not patterns, and pg-status lists them" :
	    "; pg-status lists the jobs, or give a pid or --port";

	for (const struct name_key *key = nullptr;
	    (key = key_next(names, name, key)) != nullptr;)
		if (key_distance(names, key) == OUT_OF_SCOPE)
			hint = " here, only inside another job; give its id";
		else if (!is_users(names, key->job)) {
			hint =
			    " among yours, only another user's; add --user all";
			selection->theirs = true;
		} else if (key->job->kind == TARGET_ABANDONED) {
			hint = " but an abandoned one; add --abandoned";
			selection->abandoned = true;
			break;
		}
	selection_fail(selection, EXIT_NO_MATCH, "no %sjob %s '%s'%s",
	    names->abandoned ? "abandoned " : "",
	    record_id_valid(name) ? "has the id" : "is named", name, hint);
}

int
names_select(struct names *names, const char *name, struct selection *selection)
{
	struct targets *targets = &selection->targets;
	const size_t first = targets->count;
	int nearest = OUT_OF_SCOPE;

	if (names_load(names, names->abandoned) == -1)
		return -1;
	for (const struct name_key *key = nullptr;
	    (key = key_next(names, name, key)) != nullptr;) {
		const int distance = is_wanted(names, key->job) ?
		    key_distance(names, key) :
		    OUT_OF_SCOPE;

		if (distance == OUT_OF_SCOPE || distance > nearest)
			continue;
		while (distance < nearest && targets->count > first)
			tree_free(&targets->at[--targets->count].members);
		nearest = distance;
		if (job_select(targets, key->job, name) == -1)
			return -1;
	}
	if (targets->count > first)
		return 0;
	if (names->unread != nullptr && !record_id_valid(name))
		selection_fail(selection, EXIT_FAILED,
		    "cannot tell if job %s is named '%s'; try as its user, or give an id",
		    names->unread, name);
	else if (names_load(names, !names->hasty) == -1)
		return -1;
	else
		miss_explain(names, name, selection);
	return 0;
}

int
names_select_all(struct names *names, struct targets *targets)
{
	if (names_load(names, names->abandoned) == -1)
		return -1;
	ARRAY_FOREACH(job, &names->jobs)
		if (is_wanted(names, job) &&
		    job_select(targets, job, nullptr) == -1)
			return -1;
	return 0;
}

void
names_free(struct names *names)
{
	targets_free(&names->jobs);
	free(names->index.at);
	free(names->scopes.at);
}
