#include <sys/wait.h>

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "children.h"

static int
children_list(struct pids *children)
{
	const struct proc self = proc_self();

	return table_children_now(&self, children);
}

pid_t
children_wait(int *status)
{
	const int any_change = WNOHANG | WUNTRACED | WCONTINUED | __WALL;
	pid_t pid;

	do
		pid = waitpid(-1, status, any_change);
	while (pid == -1 && errno != ECHILD);
	return pid;
}

bool
children_all_in(const struct tree *tree)
{
	struct pids children = {};
	struct pidset known = {};
	bool all =
	    tree_index(tree, &known) == 0 && children_list(&children) == 0;

	ARRAY_FOREACH(pid, &children)
		all = all && pidset_has(&known, *pid);
	pidset_free(&known);
	free(children.at);
	return all;
}

int
children_note_outsiders(struct tree *outsiders)
{
	const int peek = WEXITED | WNOHANG | WNOWAIT | __WALL;
	siginfo_t info;

	if (waitid(P_ALL, 0, &info, peek) == -1 && errno == ECHILD)
		return 0;
	outsiders->reaper = proc_self();
	return tree_trace(outsiders);
}

/*
 * The front has adopted both the dead keeper's children and the outsiders'
 * orphans, and only their groups tell them apart.  No member is in a group that
 * is older than the job, except on a terminal in our own.
 */
void
children_add_outsiders(struct tree *outsiders, bool on_terminal)
{
	struct pids children = {};
	struct pidset groups = {};
	struct proc child;

	ARRAY_FOREACH(outsider, outsiders)
		if (!on_terminal || outsider->proc.pgid != getpgrp())
			pidset_add(&groups, outsider->proc.pgid);
	if (outsiders->count > 0)
		children_list(&children);
	tree_prune(outsiders);
	ARRAY_FOREACH(pid, &children)
		if (proc_read(*pid, &child) == 0 &&
		    pidset_has(&groups, child.pgid))
			tree_add(outsiders, &child);
	pidset_free(&groups);
	free(children.at);
}
