/* pg-destroy: stop a job or a process tree, and confirm that it is gone. */
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/msg.h"
#include "refusals.h"
#include "respawn.h"
#include "result.h"
#include "select/port_or_socket.h"

static bool
lies_in(const struct job *inner, const struct job *outer)
{
	struct proc keeper = inner->keeper;
	struct job around;

	while (job_around(&keeper, &around))
		if (keeper.pid == outer->keeper.pid)
			return true;
	return false;
}

/* With all jobs at hand, a large one need not be traced to tell. */
static bool
may_hold_longer_grace(const struct job *job, const struct targets *all)
{
	ARRAY_FOREACH(other, all)
		if (other->kind == TARGET_JOB &&
		    other->job.record.grace > job->record.grace &&
		    lies_in(&other->job, job))
			return true;
	return all->count == 0;
}

/* We need a job's members only to show them, or for their grace periods. */
static void
members_find(struct selection *selection, const struct options *opt)
{
	struct table table = {};

	ARRAY_FOREACH(target, &selection->targets)
		if (!target->traced &&
		    (target->kind != TARGET_JOB || opt->dry_run ||
			(opt->grace == -1 &&
			    may_hold_longer_grace(&target->job,
				&selection->jobs))) &&
		    tree_grow(&target->members, &table) == -1)
			msg_die(EXIT_FAILED,
			    "cannot read the process table: %m");
	table_free(&table);
}

static int
tasks_make(struct tasks *tasks, struct targets *targets,
    const struct options *opt, struct insider *insider)
{
	bool withdraw = false;

	if (insider_find(insider) == -1)
		return -1;
	ARRAY_FOREACH(target, targets) {
		const bool inside = insider_is_in(insider, target);

		if (tasks_add(tasks, target, opt, inside ? insider : nullptr) ==
		    -1)
			return -1;
		withdraw |= inside;
	}
	if (withdraw)
		insider_withdraw(insider);
	return 0;
}

static bool
any_failed(const struct tasks *tasks)
{
	ARRAY_FOREACH(task, tasks)
		if (task->ending.scope == SCOPE_FAILED)
			return true;
	return false;
}

static int
targets_destroy(struct targets *targets, const struct options *opt)
{
	const struct criterion *place =
	    targets->count > 0 ? query_place(&opt->query) : nullptr;
	struct insider insider = {};
	struct respawn respawn = {};
	struct tasks tasks = {};
	int status = 0;

	if ((place != nullptr &&
		respawn_prepare(&respawn, targets, place) == -1) ||
	    tasks_make(&tasks, targets, opt, &insider) == -1 ||
	    tasks_run(&tasks, !opt->quiet && isatty(STDERR_FILENO)) == -1)
		msg_die(EXIT_FAILED, "cannot prepare: %m");
	if (place != nullptr && !any_failed(&tasks) &&
	    respawn_check(&respawn, &tasks) == -1) {
		msg_warn("cannot tell if %s %s is free: %m",
		    place->selector->option.name, place->text);
		status = EXIT_FAILED;
	}
	result_print(&tasks, opt);
	if (any_failed(&tasks))
		status = EXIT_FAILED;
	ARRAY_FOREACH(task, &tasks)
		tree_free(&task->ending.stop.tree);
	respawn_free(&respawn);
	insider_free(&insider);
	free(tasks.at);
	return status;
}

int
main(int argc, char *argv[])
{
	struct selection selection;
	struct options opt;
	int status = 0;

	options_parse(&opt, argc, argv);
	table_require(EXIT_FAILED);
	search_run(&selection, &opt.query);
	members_find(&selection, &opt);
	refusals_check(&selection, &opt);
	if (opt.missing_ok)
		selection.status = 0;
	if ((selection.status != 0 || selection.theirs) && !opt.quiet)
		msg_warn("%s", selection.why);

	if (opt.dry_run)
		result_preview(&selection.targets, &opt);
	else
		status = targets_destroy(&selection.targets, &opt);
	if (cli_flush() == -1)
		status = EXIT_FAILED;
	if (status == 0)
		status = selection.status;
	selection_free(&selection);
	return status;
}
