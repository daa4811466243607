#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/msg.h"
#include "base/retry.h"
#include "proc/procfs.h"
#include "proc/table.h"

enum { READ_TRIES = 4, CHASE_PIDS = 65536, CHASE_ROUNDS = 64 };

/* Our pid may be the same in an outer namespace, but there we have two. */
const char *
table_problem(void)
{
	char status[1024];

	if (RETRY(procfs_read(0, "self/status", status, sizeof(status))) !=
	    -1) {
		const char *pid = strstr(status, "\nPid:");

		if (pid != nullptr &&
		    strtol(pid + strlen("\nPid:"), nullptr, 10) == getpid() &&
		    procfs_inner_pid(status) == 0)
			return nullptr;
	} else if (errno != ENOENT)
		return "cannot read /proc/self/status";
	else if (access("/proc/1", F_OK) == -1)
		return "/proc is not mounted; run: mount -t proc proc /proc";
	return "/proc belongs to another PID namespace; mount this one's, as unshare --mount-proc does";
}

void
table_require(int status)
{
	const char *problem = table_problem();

	if (problem != nullptr)
		msg_die(status, "%s", problem);
	if (fd_reserve_standard() == -1)
		msg_die(status, "cannot open /dev/null: %m");
}

int
table_list(struct pids *pids)
{
	return procfs_list(0, "", pids);
}

static pid_t
newest_pid(void)
{
	char line[128];
	const char *last;

	if (procfs_read(0, "loadavg", line, sizeof(line)) == -1 ||
	    (last = strrchr(line, ' ')) == nullptr)
		return 0;
	return atoi(last);
}

int
table_each(int (*visit)(pid_t, void *), void *context)
{
	struct pidset listed = {};
	struct pids pids = {};
	pid_t seen = newest_pid(), newest;
	int result = table_list(&pids), budget = CHASE_PIDS;

	for (size_t i = 0; result == 0 && i < pids.count; i++)
		result = pidset_add(&listed, pids.at[i]) == -1 ?
		    -1 :
		    visit(pids.at[i], context);
	free(pids.at);

	for (int round = 0; round < CHASE_ROUNDS && result == 0 && budget > 0 &&
	    (newest = newest_pid()) != seen;
	    round++) {
		if (newest < seen) /* the counter has wrapped */
			seen = 0;
		while (result == 0 && seen < newest && budget-- > 0)
			if (!pidset_has(&listed, ++seen))
				result = visit(seen, context);
	}
	pidset_free(&listed);
	return result;
}

int
table_each_possible(int (*visit)(pid_t, void *), void *context)
{
	char text[16];
	pid_t last = 0;

	if (procfs_read(1, "comm", text, sizeof(text)) == -1 && errno == ENOENT)
		last = procfs_read(0, "sys/kernel/pid_max", text,
			   sizeof(text)) > 0 ?
		    atoi(text) :
		    PID_LAST;
	for (pid_t pid = 1; pid <= last; pid++)
		if (visit(pid, context) == -1)
			return -1;
	return table_each(visit, context);
}

static int
proc_collect(pid_t pid, void *context)
{
	struct table *table = context;
	struct proc proc;

	return proc_read(pid, &proc) == -1 ? 0 : ARRAY_PUSH(table, proc);
}

static int
parent_compare(const void *left, const void *right)
{
	const struct proc *a = left, *b = right;

	return a->ppid != b->ppid ? a->ppid - b->ppid : proc_compare(a, b);
}

int
table_load(struct table *table)
{
	if (table->loaded)
		return 0;
	table->count = 0;
	if (table_each(proc_collect, table) == -1)
		return -1;
	if (table->count > 0)
		qsort(table->at, table->count, sizeof(*table->at),
		    parent_compare);
	table->loaded = true;
	return 0;
}

void
table_free(struct table *table)
{
	free(table->at);
	*table = (struct table){};
}

static int
parent_seek(const void *parent, const void *proc)
{
	return *(const pid_t *)parent - ((const struct proc *)proc)->ppid;
}

static int
children_search(const struct table *table, pid_t parent, struct pids *children)
{
	size_t i = array_seek(&parent, table->at, table->count,
	    sizeof(*table->at), parent_seek);

	for (; i < table->count && table->at[i].ppid == parent; i++)
		if (ARRAY_PUSH(children, table->at[i].pid) == -1)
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
	if ((next = text = procfs_slurp(pid, file, &length)) == nullptr)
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

	struct pids tasks = {};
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
table_children(struct table *table, const struct proc *parent,
    struct pids *children)
{
	struct proc again = *parent;

	if (!table->loaded &&
	    (children_of_threads(parent, children) == 0 ||
		proc_refresh(&again) == -1))
		return 0;
	if (table_load(table) == -1)
		return -1;
	return children_search(table, parent->pid, children);
}

int
table_children_now(const struct proc *parent, struct pids *children)
{
	struct table table = {};
	int result = table_children(&table, parent, children);

	table_free(&table);
	return result;
}
