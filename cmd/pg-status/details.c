/* Arguments and listeners cost the most, so only those shown are read. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "proc/memory.h"
#include "status.h"

static int
pid_compare(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static int
arguments_read(struct details *details, const struct targets *targets,
    bool of_all)
{
	if (of_all && targets_pids(targets, &details->pids) == -1)
		return -1;
	ARRAY_FOREACH(target, targets)
		if (!of_all && target->members.count > 0 &&
		    ARRAY_PUSH(&details->pids,
			target->members.at[0].proc.pid) == -1)
			return -1;
	if (details->pids.count > 0)
		qsort(details->pids.at, details->pids.count, sizeof(pid_t),
		    pid_compare);
	details->arguments =
	    parallel_ask(&details->pids, memory_arguments, true);
	return details->arguments != NULL ? 0 : -1;
}

static int
listeners_read(struct details *details, const struct targets *targets, int port)
{
	struct pids pids = { 0 };
	int result = targets_pids(targets, &pids);

	if (pids.count > 0)
		qsort(pids.at, pids.count, sizeof(pid_t), pid_compare);
	if (result == 0)
		result =
		    listeners_find(&pids, 0, &details->held, &details->unread);
	if (result == 0 && targets->count == 1 &&
	    targets->at[0].kind == TARGET_HIDDEN)
		result = listeners_load(&details->hidden, port);
	free(pids.at);
	return result;
}

int
details_read(struct details *details, const struct targets *targets,
    const struct options *opt)
{
	const struct criterion *port = query_has(&opt->query, "port");

	if ((opt->json || columns_have(&opt->columns, COLUMN_COMMAND)) &&
	    arguments_read(details, targets,
		opt->json || !query_is_empty(&opt->query)) == -1)
		return -1;
	if (opt->json || columns_have(&opt->columns, COLUMN_LISTEN))
		return listeners_read(details, targets,
		    port != NULL ? port->number : 0);
	return 0;
}

void
details_free(struct details *details)
{
	parallel_free(details->arguments, details->pids.count);
	pidset_free(&details->unread);
	free(details->pids.at);
	free(details->held.at);
	free(details->hidden.at);
}

const struct answer *
details_arguments(const struct details *details, pid_t pid)
{
	const pid_t *found = details->pids.count == 0 ?
	    NULL :
	    bsearch(&pid, details->pids.at, details->pids.count, sizeof(pid),
		pid_compare);
	const struct answer *answer = found != NULL ?
	    &details->arguments[found - details->pids.at] :
	    NULL;

	return answer != NULL && answer->data != NULL ? answer : NULL;
}

static int
holder_compare(const void *pid, const void *listener)
{
	return *(const pid_t *)pid - ((const struct listener *)listener)->pid;
}

static int
held_append(const struct listeners *held, pid_t pid, struct listeners *out)
{
	size_t i = array_seek(&pid, held->at, held->count, sizeof(*held->at),
	    holder_compare);

	for (; i < held->count && held->at[i].pid == pid; i++)
		if (ARRAY_PUSH(out, held->at[i]) == -1)
			return -1;
	return 0;
}

static int
address_compare(const struct listener *a, const struct listener *b)
{
	if (a->protocol != b->protocol)
		return (int)a->protocol - (int)b->protocol;
	return a->port != b->port ? a->port - b->port :
				    strcmp(a->address, b->address);
}

static int
listener_compare(const void *left, const void *right)
{
	const struct listener *a = left, *b = right;
	int order = address_compare(a, b);

	return order != 0 ? order : a->pid - b->pid;
}

int
details_listeners(const struct details *details, const struct target *target,
    const struct member *only, struct listeners *out)
{
	const struct member *members = only != NULL ? only : target->members.at;
	size_t count = only != NULL ? 1 : target->members.count, kept = 0;
	bool partial = false;

	if (held_append(&details->hidden, 0, out) == -1)
		return -1;
	for (size_t i = 0; i < count; i++) {
		partial |= pidset_has(&details->unread, members[i].proc.pid);
		if (held_append(&details->held, members[i].proc.pid, out) == -1)
			return -1;
	}
	if (out->count > 0)
		qsort(out->at, out->count, sizeof(*out->at), listener_compare);
	ARRAY_FOREACH(each, out)
		if (kept == 0 || address_compare(&out->at[kept - 1], each) != 0)
			out->at[kept++] = *each;
	out->count = kept;
	return partial;
}
