/*
 * Jobs whose guard is gone.  All that is left of one is PG_JOB in its members'
 * environment, so an id counts only where no guard could still be behind it.
 */
#include <bsd/string.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "proc/procfs.h"
#include "proc/parallel.h"
#include "select/target.h"

struct label {
	char id[JOB_ID_LENGTH + 1];
	char name[JOB_NAME_MAX + 1];
	pid_t pid;
};

struct labels {
	struct label *at;
	size_t count;
};

static const char *
variable_find(const struct answer *environment, const char *prefix)
{
	const char *entry = environment->data,
		   *end = entry + environment->length;
	const size_t length = strlen(prefix);

	for (; entry < end; entry += strlen(entry) + 1)
		if (strncmp(entry, prefix, length) == 0)
			return entry + length;
	return "";
}

static struct answer
label_probe(pid_t pid)
{
	struct answer environment = survey_memory(pid, "environ");
	const char *id = environment.data != NULL ?
	    variable_find(&environment, "PG_JOB=") :
	    "";
	struct label *label =
	    record_id_valid(id) ? calloc(1, sizeof(*label)) : NULL;

	if (label != NULL) {
		label->pid = pid;
		strlcpy(label->id, id, sizeof(label->id));
		strlcpy(label->name,
		    variable_find(&environment, "PG_JOB_NAME="),
		    sizeof(label->name));
	}
	free(environment.data);
	return (struct answer){ .data = label, .error = environment.error };
}

static int
label_compare(const void *left, const void *right)
{
	const struct label *a = left, *b = right;
	int order = strcmp(a->id, b->id);

	return order != 0 ? order : a->pid - b->pid;
}

/* A live job's label has pid 0, and so sorts first among those of its id. */
static int
labels_read(struct labels *labels, const struct jobs *live)
{
	struct pids pids = { 0 };
	struct answer *answers = procfs_list(0, "", &pids) == 0 ?
	    survey_strict(&pids, label_probe, true) :
	    NULL;
	int result = answers == NULL ? -1 : 0;

	for (size_t i = 0; result == 0 && i < pids.count; i++)
		if (answers[i].data != NULL && pids.at[i] != getpid())
			result = ARRAY_PUSH(labels,
			    *(struct label *)answers[i].data);
	for (size_t i = 0; result == 0 && i < live->count; i++) {
		struct label label = { 0 };

		strlcpy(label.id, live->at[i].record.id, sizeof(label.id));
		result = ARRAY_PUSH(labels, label);
	}
	if (labels->count > 0)
		qsort(labels->at, labels->count, sizeof(*labels->at),
		    label_compare);
	survey_free(answers, pids.count);
	free(pids.at);
	return result;
}

/*
 * The job may be newer than our list of keepers, or its keeper hidden from us,
 * or outside this namespace.  Only a line of parents up to pid 1 rules it out.
 */
static bool
may_have_guard(struct proc proc, const char *id)
{
	if (proc.pid == 1)
		return true;
	while (proc.ppid != 1) {
		if (proc.ppid == 0 || proc_read(proc.ppid, &proc) == -1)
			return true;

		const char *keeps = record_keeper_id(proc.name);

		if (keeps != NULL && strcmp(keeps, id) == 0)
			return true;
	}
	return false;
}

static int
job_gather(struct targets *targets, const struct label *label,
    const struct label *end)
{
	struct target target = { .kind = TARGET_ABANDONED, .job.known = true };
	struct pidset carriers = { 0 };
	bool guarded = label->pid == 0;
	int result = 0;

	strlcpy(target.job.record.id, label->id, sizeof(target.job.record.id));
	strlcpy(target.job.record.name, label->name,
	    sizeof(target.job.record.name));
	for (; result == 0 && !guarded && label < end; label++) {
		struct proc proc;

		if (proc_read(label->pid, &proc) == -1)
			continue;
		guarded = !pidset_has(&carriers, proc.ppid) &&
		    may_have_guard(proc, label->id);
		if (pidset_add(&carriers, proc.pid) == -1 ||
		    tree_add(&target.members, &proc) == -1)
			result = -1;
	}
	pidset_free(&carriers);
	if (result == 0 && !guarded && target.members.count > 0) {
		target.pid = target.members.at[0].proc.pid;
		target.job.user = proc_user(target.pid);
		if ((result = ARRAY_PUSH(targets, target)) == 0)
			return 0;
	}
	tree_free(&target.members);
	return result;
}

int
targets_add_abandoned(struct targets *targets, const struct jobs *live)
{
	struct labels labels = { 0 };
	int result = labels_read(&labels, live);

	for (size_t first = 0, end = 0; result == 0 && first < labels.count;
	     first = end) {
		while (end < labels.count &&
		    strcmp(labels.at[end].id, labels.at[first].id) == 0)
			end++;
		result =
		    job_gather(targets, &labels.at[first], &labels.at[end]);
	}
	free(labels.at);
	return result;
}

int
abandoned_gather(struct tree *tree, const char *id)
{
	const struct jobs none = { 0 };
	struct targets abandoned = { 0 };
	int result = targets_add_abandoned(&abandoned, &none);

	ARRAY_FOREACH(target, &abandoned)
		ARRAY_FOREACH(member, &target->members)
			if (strcmp(target->job.record.id, id) == 0 &&
			    tree_find(tree, member->proc.pid) == NULL &&
			    tree_add(tree, &member->proc) == -1)
				result = -1;
	targets_free(&abandoned);
	return result;
}
