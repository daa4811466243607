/* pg-destroy: stop a job or a process tree, and confirm that it is gone. */
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/msg.h"
#include "insider.h"
#include "respawn.h"
#include "result.h"

/* One refusal, and no target gets a signal. */
static void
refusals_check(const struct selection *selection, const struct options *opt)
{
	const struct criterion *group = query_has(&opt->query, "group");

	if (group != NULL && group->number == 1)
		msg_die(EXIT_REFUSED,
		    "will not stop group 1: it is the system's own");
	if (selection->status > EXIT_NO_MATCH)
		msg_die(selection->status, "%s", selection->why);
	if (selection->ambiguous != NULL && !opt->all)
		msg_die(EXIT_REFUSED,
		    "several jobs are named '%s'; give an id from pg-status, or add --all",
		    selection->ambiguous);
	for (char **operand = opt->query.operands; *operand != NULL; operand++)
		if (operand_pid(*operand) == 1)
			msg_die(EXIT_REFUSED,
			    "will not stop process 1: the system would end with it");
	ARRAY_FOREACH(target, &selection->targets)
		ARRAY_FOREACH(member, &target->members)
			if (member->proc.pid == 1 || member->proc.kernel)
				msg_die(EXIT_REFUSED,
				    "will not stop %s (%d): it is %s",
				    member->proc.name, member->proc.pid,
				    member->proc.kernel ? "a kernel thread" :
							  "process 1");
}

static void
tasks_make(struct tasks *tasks, struct targets *targets,
    const struct options *opt, struct insider *insider)
{
	struct tree ancestors = { 0 };
	bool withdraw = false;

	if (tree_add_ancestors(&ancestors) == -1 ||
	    insider_find(insider, &ancestors) == -1)
		msg_die(EXIT_FAILED, "cannot prepare: %m");
	ARRAY_FOREACH(target, targets) {
		const bool inside = insider_is_in(insider, &ancestors, target);

		if (tasks_add(tasks, target, opt, inside ? insider : NULL) ==
		    -1)
			msg_die(EXIT_FAILED, "cannot prepare: %m");
		withdraw |= inside;
	}
	if (withdraw)
		insider_withdraw(&ancestors);
	tree_free(&ancestors);
}

static bool
any_failed(const struct tasks *tasks)
{
	ARRAY_FOREACH(task, tasks)
		if (task->ending.scope == SCOPE_FAILED)
			return true;
	return false;
}

/* Where --port only narrows, the port may be another namespace's. */
static int
targets_destroy(struct targets *targets, const struct options *opt)
{
	const struct criterion *port = query_has(&opt->query, "port");
	const bool freeing = port != NULL &&
	    port == query_source(&opt->query) && targets->count > 0;
	struct insider insider = { 0 };
	struct respawn respawn = { 0 };
	struct tasks tasks = { 0 };
	int status = 0;

	if (freeing && respawn_prepare(&respawn, targets, port->number) == -1)
		msg_die(EXIT_FAILED, "cannot prepare: %m");
	tasks_make(&tasks, targets, opt, &insider);
	tasks_run(&tasks, !opt->quiet && isatty(STDERR_FILENO));
	if (freeing && !any_failed(&tasks) &&
	    respawn_check(&respawn, &tasks) == -1) {
		msg_warn("cannot tell if port %d is free: %m", port->number);
		status = EXIT_FAILED;
	}
	result_print(&tasks, opt);
	if (any_failed(&tasks))
		status = EXIT_FAILED;
	ARRAY_FOREACH(task, &tasks)
		tree_free(&task->ending.stop.tree);
	respawn_free(&respawn);
	pidset_free(&insider.guards);
	free(tasks.at);
	return status;
}

int
main(int argc, char *argv[])
{
	static struct selection selection;
	struct options opt;
	int status = 0;

	options_parse(&opt, argc, argv);
	table_require(EXIT_FAILED);
	search_run(&selection, &opt.query);
	refusals_check(&selection, &opt);
	if (opt.missing_ok)
		selection.status = 0;
	if (selection.status != 0 && !opt.quiet)
		msg_warn("%s", selection.why);

	if (!opt.dry_run)
		status = targets_destroy(&selection.targets, &opt);
	else if (targets_trace(&selection.targets) == 0)
		result_preview(&selection.targets, &opt);
	else
		msg_die(EXIT_FAILED, "cannot read the process table: %m");
	if (cli_flush() == -1)
		status = EXIT_FAILED;
	return status != 0 ? status : selection.status;
}
