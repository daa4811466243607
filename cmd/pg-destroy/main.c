/* pg-destroy: stop a job or a process tree, and confirm that it is gone. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/msg.h"
#include "destroy.h"

enum { ALL = CLI_LONG, MISSING_OK, DRY_RUN };

static const struct cli_option table[] = {
	{ 's', "signal", "SIG", "the stop signal (the job's own, or TERM)" },
	{ 'g', "grace", "D", "from there to KILL (the job's own, or 10s)" },
	{ 'f', "force", NULL, "KILL at once, also into a stop under way" },
	{ ALL, "all", NULL, "stop every job that a name matches" },
	{ MISSING_OK, "missing-ok", NULL, "exit 0 if nothing matches" },
	{ DRY_RUN, "dry-run", NULL, "only show what would be stopped" },
	{ 'J', "json", NULL, "print JSON" },
	{ 'q', "quiet", NULL, "report only failures" },
	{ 0 },
};

static const struct cli cli = {
	.name = "pg-destroy",
	.usage = "Usage: pg-destroy [options] [NAME|ID|PID...]\n"
		 "Stop a job or a process tree, and confirm that it is gone.\n",
	.tables = { table, selector_options },
	.examples = "  pg-destroy web\n"
		    "  pg-destroy --missing-ok --port 3000\n"
		    "  pg-destroy --dry-run --pidfile /run/app.pid\n",
	.misuse = EXIT_MISUSE,
};

static void
options_parse(struct options *opt, int argc, char *argv[])
{
	bool force = false;

	*opt = (struct options){ .grace = -1 };
	for (int key; (key = cli_next(&cli, argc, argv)) != -1;)
		switch (key) {
		case 's':
			opt->signal = cli_signal();
			break;
		case 'g':
			opt->grace = cli_duration();
			break;
		case 'f':
			force = true;
			break;
		case ALL:
			opt->all = true;
			break;
		case MISSING_OK:
			opt->missing_ok = true;
			break;
		case DRY_RUN:
			opt->dry_run = true;
			break;
		case 'J':
			opt->json = true;
			break;
		case 'q':
			opt->quiet = true;
			break;
		default:
			selector_take(&opt->selector, key);
		}
	if (force || opt->signal == SIGKILL)
		opt->grace = 0;
	selector_finish(&opt->selector, argv + optind);
	if (selector_is_empty(&opt->selector))
		cli_misuse(
		    "say what to stop: a job's name, a pid, or --port PORT; pg-status lists the jobs");
}

/* One refusal, and no target gets a signal. */
static void
refusals_check(const struct selection *selection, const struct options *opt)
{
	if (opt->selector.group == 1)
		msg_die(EXIT_REFUSED,
		    "will not stop group 1: it is the system's own");
	if (selection->status > EXIT_NO_MATCH)
		msg_die(selection->status, "%s", selection->why);
	if (selection->ambiguous != NULL && !opt->all)
		msg_die(EXIT_REFUSED,
		    "several jobs are named '%s'; give an id from pg-status, or add --all",
		    selection->ambiguous);
	for (char **operand = opt->selector.operands; *operand != NULL;
	     operand++)
		if (selector_pid(*operand) == 1)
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

static int
targets_destroy(struct targets *targets, const struct options *opt)
{
	struct tasks tasks = { calloc(targets->count + 1, sizeof(struct task)),
		targets->count };
	struct insider insider = { 0 };
	struct respawn respawn = { 0 };
	int status = 0;

	if (tasks.at == NULL || insider_find(&insider) == -1 ||
	    respawn_prepare(&respawn, targets, &opt->selector) == -1)
		msg_die(EXIT_FAILED, "cannot prepare: %m");
	for (size_t i = 0; i < tasks.count; i++) {
		tasks.at[i].inside = insider_is_in(&insider, &targets->at[i]);
		insider.inside |= tasks.at[i].inside;
		task_init(&tasks.at[i], &targets->at[i], opt);
	}
	if (insider.inside)
		insider_withdraw(&insider);
	tasks_run(&tasks, &insider, !opt->quiet && isatty(STDERR_FILENO));
	respawn_check(&respawn, &tasks);
	result_print(&tasks, opt);

	ARRAY_FOREACH(task, &tasks) {
		if (task->scope == SCOPE_FAILED)
			status = EXIT_FAILED;
		tree_free(&task->stop.tree);
	}
	insider_free(&insider);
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
	cli_require_proc(EXIT_FAILED);
	select_run(&selection, &opt.selector);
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
