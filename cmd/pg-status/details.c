#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "details.h"
#include "need.h"
#include "proc/memory.h"

static int
pid_compare(const void *a, const void *b)
{
	return *(const pid_t *)a - *(const pid_t *)b;
}

static void
pids_sort(struct pids *pids)
{
	if (pids->count > 0)
		qsort(pids->at, pids->count, sizeof(pid_t), pid_compare);
}

void
details_read_arguments(struct details *details, const struct targets *targets,
    bool of_all)
{
	need(!of_all || targets_pids(targets, &details->pids) == 0);
	ARRAY_FOREACH(target, targets)
		if (!of_all && target->members.count > 0)
			need(ARRAY_PUSH(&details->pids,
				 target->members.at[0].proc.pid) == 0);
	pids_sort(&details->pids);
	details->arguments =
	    parallel_ask(&details->pids, memory_arguments, true);
	need(details->arguments != nullptr);
}

void
details_read_listeners(struct details *details, const struct targets *targets)
{
	struct pids pids = {};

	need(targets_pids(targets, &pids) == 0);
	pids_sort(&pids);
	need(pids.count == 0 ||
	    holdings_read(&details->holdings, &pids, 0, true) == 0);
	free(pids.at);
}

void
details_free(struct details *details)
{
	parallel_free(details->arguments, details->pids.count);
	free(details->pids.at);
	holdings_free(&details->holdings);
}

const struct answer *
details_arguments(const struct details *details, pid_t pid)
{
	const struct pids *pids = &details->pids;
	const size_t i =
	    array_seek(&pid, pids->at, pids->count, sizeof(pid), pid_compare);

	return i < pids->count && pids->at[i] == pid &&
		details->arguments[i].data != nullptr ?
	    &details->arguments[i] :
	    nullptr;
}

static int
holder_seek(const void *pid, const void *listener)
{
	return *(const pid_t *)pid - ((const struct listener *)listener)->pid;
}

static void
held_append(const struct listeners *held, pid_t pid, struct listeners *out)
{
	size_t i = array_seek(&pid, held->at, held->count, sizeof(*held->at),
	    holder_seek);

	for (; i < held->count && held->at[i].pid == pid; i++)
		need(ARRAY_PUSH(out, held->at[i]) == 0);
}

static int
address_compare(const struct listener *a, const struct listener *b)
{
	if (a->namespace != b->namespace)
		return a->namespace < b->namespace ? -1 : 1;
	if (a->protocol != b->protocol)
		return (int)a->protocol - (int)b->protocol;
	return a->port != b->port ? a->port - b->port :
				    strcmp(a->address, b->address);
}

static int
listener_compare(const void *left, const void *right)
{
	const struct listener *a = left, *b = right;
	const int order = address_compare(a, b);

	return order != 0 ? order : a->pid - b->pid;
}

void
details_listeners(const struct details *details, const struct tree *members,
    struct listeners *out)
{
	size_t kept = 0;

	ARRAY_FOREACH(member, members)
		held_append(&details->holdings.held, member->proc.pid, out);
	if (out->count > 0)
		qsort(out->at, out->count, sizeof(*out->at), listener_compare);
	ARRAY_FOREACH(each, out)
		if (kept == 0 || address_compare(&out->at[kept - 1], each) != 0)
			out->at[kept++] = *each;
	out->count = kept;
}

bool
details_are_partial(const struct details *details, const struct tree *members)
{
	ARRAY_FOREACH(member, members)
		if (pidset_has(&details->holdings.unread, member->proc.pid))
			return true;
	return false;
}
