#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "proc/procfs.h"
#include "proc/table.h"

enum { READ_TRIES = 4 };

static int
proc_collect(pid_t pid, void *context)
{
	struct snapshot *snapshot = context;
	struct proc proc;

	return proc_read(pid, &proc) == -1 ? 0 : ARRAY_PUSH(snapshot, proc);
}

static int
parent_compare(const void *left, const void *right)
{
	const struct proc *a = left, *b = right;

	return a->ppid != b->ppid ? a->ppid - b->ppid : proc_compare(a, b);
}

int
snapshot_load(struct snapshot *snapshot)
{
	if (snapshot->loaded)
		return 0;
	snapshot->count = 0;
	if (procfs_each(proc_collect, snapshot) == -1)
		return -1;
	if (snapshot->count > 0)
		qsort(snapshot->at, snapshot->count, sizeof(*snapshot->at),
		    parent_compare);
	snapshot->loaded = true;
	return 0;
}

void
snapshot_free(struct snapshot *snapshot)
{
	free(snapshot->at);
	*snapshot = (struct snapshot){ 0 };
}

static int
parent_seek(const void *parent, const void *proc)
{
	return *(const pid_t *)parent - ((const struct proc *)proc)->ppid;
}

static int
children_search(const struct snapshot *snapshot, pid_t parent,
    struct pids *children)
{
	size_t i = array_seek(&parent, snapshot->at, snapshot->count,
	    sizeof(*snapshot->at), parent_seek);

	for (; i < snapshot->count && snapshot->at[i].ppid == parent; i++)
		if (ARRAY_PUSH(children, snapshot->at[i].pid) == -1)
			return -1;
	return 0;
}

static int
children_parse(pid_t pid, pid_t tid, struct pids *children)
{
	char file[48], *text, *next;
	size_t length;
	int result = 0;

	snprintf(file, sizeof(file), "task/%d/children", tid);
	if ((next = text = procfs_slurp(pid, file, &length)) == NULL)
		return -1;
	for (pid_t child;
	     result == 0 && (child = (pid_t)strtol(next, &next, 10)) > 0;)
		result = ARRAY_PUSH(children, child);
	free(text);
	return result;
}

/* A child reaped while the list is read can hide a later one; see proc(5). */
static int
children_read(pid_t pid, pid_t tid, struct pids *children)
{
	const size_t first = children->count;
	bool steady = false;

	for (int try = 0; !steady && try < READ_TRIES; try++) {
		children->count = first;
		if (children_parse(pid, tid, children) == -1)
			return -1;
		steady = true;
		for (size_t i = first; steady && i < children->count; i++)
			steady = getpgid(children->at[i]) != -1;
	}
	return 0;
}

static int
children_of_threads(const struct proc *parent, struct pids *children)
{
	if (parent->threads == 1)
		return children_read(parent->pid, parent->pid, children);

	struct pids tasks = { 0 };
	int result = procfs_list(parent->pid, "task", &tasks);

	for (size_t i = 0; result == 0 && i < tasks.count; i++)
		if (children_read(parent->pid, tasks.at[i], children) == -1 &&
		    (errno != ENOENT || tasks.at[i] == parent->pid))
			result = -1;
	free(tasks.at);
	return result;
}

/* The children files are a kernel option, and hidepid hides them. */
int
snapshot_children(struct snapshot *snapshot, const struct proc *parent,
    struct pids *children)
{
	struct proc again = *parent;

	if (!snapshot->loaded &&
	    (children_of_threads(parent, children) == 0 ||
		proc_refresh(&again) == -1))
		return 0;
	if (snapshot_load(snapshot) == -1)
		return -1;
	return children_search(snapshot, parent->pid, children);
}

int
snapshot_children_now(const struct proc *parent, struct pids *children)
{
	struct snapshot snapshot = { 0 };
	int result = snapshot_children(&snapshot, parent, children);

	snapshot_free(&snapshot);
	return result;
}
