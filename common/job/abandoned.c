#include <bsd/string.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "job/abandoned.h"
#include "proc/memory.h"

struct label {
	char id[JOB_ID_LENGTH + 1];
	char name[JOB_NAME_MAX + 1];
	pid_t pid; /* that has it in its environment */
};

struct labels {
	struct label *at;
	size_t count;
};

static const char *
variable_find(const struct answer *environment, const char *prefix)
{
	const char *entry = environment->data, *end = entry + environment->size;
	const size_t length = strlen(prefix);

	for (; entry < end; entry += strlen(entry) + 1)
		if (strncmp(entry, prefix, length) == 0)
			return entry + length;
	return "";
}

static struct answer
label_ask(pid_t pid)
{
	struct answer environment = memory_environment(pid),
		      answer = { .error = environment.error };
	const char *id = environment.data != NULL ?
	    variable_find(&environment, "PG_JOB=") :
	    "";
	struct label label = { .pid = pid };

	if (record_id_valid(id) && pid != getpid()) {
		strlcpy(label.id, id, sizeof(label.id));
		strlcpy(label.name, variable_find(&environment, "PG_JOB_NAME="),
		    sizeof(label.name));
		answer = answer_copy(&label, sizeof(label));
	}
	free(environment.data);
	return answer;
}

static int
label_collect(const void *label, void *context)
{
	struct labels *labels = context;

	return ARRAY_PUSH(labels, *(const struct label *)label);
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
	int result = table_list(&pids) == -1 ?
	    -1 :
	    parallel_each(&pids, label_ask, true, label_collect, labels);

	for (size_t i = 0; result == 0 && i < live->count; i++) {
		struct label label = { 0 };

		strlcpy(label.id, live->at[i].record.id, sizeof(label.id));
		result = ARRAY_PUSH(labels, label);
	}
	if (labels->count > 0)
		qsort(labels->at, labels->count, sizeof(*labels->at),
		    label_compare);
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

		const char *keeps = keeper_id(&proc);

		if (keeps != NULL && strcmp(keeps, id) == 0)
			return true;
	}
	return false;
}

/* The labels of one id make a job, unless it has a guard after all. */
static int
job_gather(const struct label *label, const struct label *end,
    abandoned_visit *visit, void *context)
{
	struct job job = { .known = true };
	struct pidset carriers = { 0 };
	struct tree members = { 0 };
	bool guarded = label->pid == 0;
	int result = 0;

	strlcpy(job.record.id, label->id, sizeof(job.record.id));
	strlcpy(job.record.name, label->name, sizeof(job.record.name));
	for (struct proc proc; result == 0 && !guarded && label < end;
	     label++) {
		if (proc_read(label->pid, &proc) == -1)
			continue;
		guarded = !pidset_has(&carriers, proc.ppid) &&
		    may_have_guard(proc, label->id);
		result = pidset_add(&carriers, proc.pid) == -1 ?
		    -1 :
		    tree_add(&members, &proc);
	}
	pidset_free(&carriers);
	if (result == 0 && !guarded && members.count > 0) {
		job.user = proc_user(members.at[0].proc.pid);
		return visit(&job, &members, context);
	}
	tree_free(&members);
	return result;
}

int
abandoned_each(const struct jobs *live, abandoned_visit *visit, void *context)
{
	struct labels labels = { 0 };
	int result = labels_read(&labels, live);

	for (size_t first = 0, end = 0; result == 0 && first < labels.count;
	     first = end) {
		while (end < labels.count &&
		    strcmp(labels.at[end].id, labels.at[first].id) == 0)
			end++;
		result = job_gather(&labels.at[first], &labels.at[end], visit,
		    context);
	}
	free(labels.at);
	return result;
}
