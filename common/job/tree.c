#include <sys/wait.h>

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/retry.h"
#include "base/text.h"
#include "job/tree.h"
#include "proc/handle.h"

enum { REAPER_PASSES = 3, ANCESTOR_TRIES = 5 };

struct walk {
	struct tree *tree;
	struct table *table;
	struct pidset seen;
	struct pids children;
	ticks_t began;
	pid_t self;
	bool met_self;
	bool news; /* this pass has met a new process, alive or dead */
};

int
tree_add(struct tree *tree, const struct proc *proc)
{
	return ARRAY_PUSH(tree, (struct member){ .proc = *proc });
}

void
tree_free(struct tree *tree)
{
	free(tree->at);
	*tree = (struct tree){};
}

void
tree_prune(struct tree *tree)
{
	size_t kept = 0;

	ARRAY_FOREACH(member, tree)
		if (proc_refresh(&member->proc) == 0)
			tree->at[kept++] = *member;
	tree->count = kept;
}

struct member *
tree_find(const struct tree *tree, pid_t pid)
{
	ARRAY_FOREACH(member, tree)
		if (member->proc.pid == pid)
			return member;
	return nullptr;
}

int
tree_index(const struct tree *tree, struct pidset *set)
{
	ARRAY_FOREACH(member, tree)
		if (pidset_add(set, member->proc.pid) == -1)
			return -1;
	return 0;
}

int
tree_merge(struct tree *tree, const struct tree *more)
{
	struct pidset known = {};
	int result = tree_index(tree, &known);

	ARRAY_FOREACH(member, more)
		if (result == 0 && !pidset_has(&known, member->proc.pid))
			result = tree_add(tree, &member->proc);
	pidset_free(&known);
	return result;
}

/*
 * Either pid could be recycled while we read.  So the parent is checked after
 * its list, and a child that names another parent must be older than the list.
 */
static int
children_add(struct walk *walk, struct proc parent)
{
	walk->children.count = 0;
	if (table_children(walk->table, &parent, &walk->children) == -1)
		return -1;
	if (walk->children.count == 0 || proc_refresh(&parent) == -1)
		return 0;

	ARRAY_FOREACH(pid, &walk->children) {
		struct proc child;

		walk->met_self |= *pid == walk->self;
		if (pidset_has(&walk->seen, *pid))
			continue;
		walk->news = true;
		if (proc_read(*pid, &child) == -1)
			continue;
		if (child.state == PROC_UNKNOWN)
			child.ppid = parent.pid;
		if (child.ppid != parent.pid && child.start > walk->began)
			continue;
		if (pidset_add(&walk->seen, *pid) == -1 ||
		    tree_add(walk->tree, &child) == -1)
			return -1;
	}
	return 0;
}

/*
 * This process is never a member.  But if a shell has become us by exec, the
 * children that it had before are members, so the walk goes on through us.
 */
static int
member_grow(struct walk *walk, struct proc parent)
{
	struct proc self;

	walk->met_self = false;
	if (children_add(walk, parent) == -1)
		return -1;
	return walk->met_self && proc_read(walk->self, &self) == 0 ?
	    children_add(walk, self) :
	    0;
}

static int
walk_run(struct walk *walk)
{
	struct tree *tree = walk->tree;
	size_t next = 0;

	if (tree_index(tree, &walk->seen) == -1 ||
	    pidset_add(&walk->seen, walk->self) == -1 ||
	    (tree->outsiders != nullptr &&
		tree_index(tree->outsiders, &walk->seen) == -1))
		return -1;

	/* The children of one that dies move up to the reaper behind us. */
	for (int pass = 0; pass < REAPER_PASSES; pass++) {
		walk->news = false;
		if (tree->reaper.pid != 0 &&
		    member_grow(walk, tree->reaper) == -1)
			return -1;
		if (next == tree->count && !walk->news)
			break;
		for (; next < tree->count; next++)
			if (member_grow(walk, tree->at[next].proc) == -1)
				return -1;
	}
	return 0;
}

int
tree_grow(struct tree *tree, struct table *table)
{
	struct walk walk = { .tree = tree,
		.table = table,
		.began = proc_now(),
		.self = getpid() };
	int result = walk_run(&walk);

	pidset_free(&walk.seen);
	free(walk.children.at);
	return result;
}

int
tree_trace(struct tree *tree)
{
	struct table table = {};

	tree_prune(tree);

	int result = tree_grow(tree, &table);

	table_free(&table);
	return result;
}

/* An ancestor that ends under us changes the answer, so start again. */
int
tree_add_ancestors(struct tree *ancestors)
{
	for (int try = 0; try < ANCESTOR_TRIES; try++) {
		struct proc proc = { .ppid = getppid(), .start = INT64_MAX };

		for (ancestors->count = 0; proc.ppid != 0;) {
			ticks_t child_start = proc.start;

			if (proc_read(proc.ppid, &proc) == -1 ||
			    (proc.state != PROC_UNKNOWN &&
				proc.start > child_start))
				break;
			if (tree_add(ancestors, &proc) == -1)
				return -1;
			if (proc.ppid == 0)
				return 0;
		}
		if (getppid() == 0)
			break;
	}
	return 0;
}

struct gathering {
	struct tree *tree;
	pid_t group, session;
	struct pidset seen;
};

static int
set_visit(pid_t pid, void *context)
{
	struct gathering *set = context;
	struct proc proc;
	const pid_t id = set->group != 0 ? getpgid(pid) : getsid(pid);

	if (id == -1)
		return errno == ESRCH ? 0 : -1;
	if (id != (set->group ?: set->session) || pid == getpid() ||
	    pidset_has(&set->seen, pid) || proc_read(pid, &proc) == -1)
		return 0;
	return pidset_add(&set->seen, pid) == -1 ? -1 :
						   tree_add(set->tree, &proc);
}

int
tree_add_set(struct tree *tree, pid_t group, pid_t session)
{
	struct gathering set = {
		.tree = tree, .group = group, .session = session
	};
	int result = tree_index(tree, &set.seen);

	if (result == 0)
		result = table_each_possible(set_visit, &set);
	pidset_free(&set.seen);
	return result;
}

/* Such a pid is not recycled before we reap it, so it needs no handle. */
static bool
is_our_child(pid_t pid)
{
	siginfo_t info;

	return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) ==
	    0;
}

void
tree_signal(const struct tree *tree, struct member *member, int signo)
{
	struct handle handle = { member->proc.pid, -1 };
	const bool child =
	    tree->reaper.pid == getpid() && is_our_child(member->proc.pid);

	member->error = 0;
	if (!child && RETRY(handle_open(&handle, &member->proc)) == -1) {
		member->error = errno;
		return;
	}
	if (signo != 0 && handle_signal(&handle, signo, nullptr) == -1)
		member->error = errno;
	if (signo != SIGKILL)
		handle_signal(&handle, SIGCONT, nullptr);
	fd_close(handle.fd);
}

const char *
tree_describe(const struct tree *tree, tree_reason *reason, char *text,
    size_t size)
{
	text[0] = '\0';
	for (size_t i = 0; text_list_next(text, size, i, tree->count); i++)
		text_append(text, size, "%s (%d%s%s)", tree->at[i].proc.name,
		    tree->at[i].proc.pid, reason ? ": " : "",
		    reason ? reason(&tree->at[i]) : "");
	return text;
}

void
tree_json(const struct tree *tree, tree_reason *reason, struct json *json,
    const char *key)
{
	json_open(json, key, '[');
	ARRAY_FOREACH(member, tree) {
		json_open(json, nullptr, '{');
		json_number(json, "pid", member->proc.pid);
		json_string(json, "name", member->proc.name);
		if (reason != nullptr)
			json_string(json, "reason", reason(member));
		json_close(json, '}');
	}
	json_close(json, ']');
}
