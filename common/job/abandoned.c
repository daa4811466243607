#include <bsd/string.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "job/abandoned.h"
#include "proc/memory.h"

struct label {
	char id[JOB_ID_LENGTH + 1];
	char name[JOB_NAME_MAX + 1];
	pid_t pid; /* that has it in its environment; 0 for a live job */
};

static const char *
variable_find(const struct answer *environment, const char *prefix)
{
	const char *const data = environment->data;
	const size_t length = strlen(prefix);

	for (const char *entry = data;
	    data != nullptr && entry < data + environment->size;
	    entry += strlen(entry) + 1)
		if (strncmp(entry, prefix, length) == 0)
			return entry + length;
	return "";
}

static struct answer
label_ask(pid_t pid)
{
	struct answer environment = memory_environment(pid),
		      answer = { .error = environment.error };
	const char *id = variable_find(&environment, "PG_JOB=");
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
label_compare(const void *left, const void *right)
{
	const struct label *a = left, *b = right;
	int order = strcmp(a->id, b->id);

	return order != 0 ? order : a->pid - b->pid;
}

/* Returns them by id, with a live job's own label first; or null. */
static struct label *
labels_read(const struct jobs *live, size_t *count)
{
	struct label *carried =
	    parallel_survey(label_ask, true, sizeof(*carried), count);

	if (carried == nullptr)
		return nullptr;

	struct label *labels =
	    reallocarray(carried, *count + live->count + 1, sizeof(*labels));

	if (labels == nullptr) {
		free(carried);
		return nullptr;
	}
	ARRAY_FOREACH(job, live) {
		labels[*count] = (struct label){};
		strlcpy(labels[(*count)++].id, job->record.id,
		    sizeof(labels->id));
	}
	qsort(labels, *count, sizeof(*labels), label_compare);
	return labels;
}

/*
 * The job may be newer than our list of keepers, or its keeper hidden from us,
 * or outside this namespace.  Only a line of parents up to pid 1 rules it out.
 */
static bool
may_have_guard(struct proc proc, const char *id)
{
	const bool is_init = proc.pid == 1;
	struct job job;

	while (job_around(&proc, &job))
		if (strcmp(job.record.id, id) == 0)
			return true;
	return is_init || proc.pid != 1;
}

/* The labels of one id make a job, unless it has a guard after all. */
static int
job_gather(const struct label *label, const struct label *end,
    abandoned_visit *visit, void *context)
{
	struct job job = { .known = true };
	struct pidset carriers = {};
	struct tree members = {};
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
	size_t count;
	struct label *labels = labels_read(live, &count);
	int result = labels != nullptr ? 0 : -1;

	for (size_t first = 0, end = 0; result == 0 && first < count;
	    first = end) {
		while (end < count &&
		    strcmp(labels[end].id, labels[first].id) == 0)
			end++;
		result =
		    job_gather(&labels[first], &labels[end], visit, context);
	}
	free(labels);
	return result;
}
