/* pg-status: show jobs and process trees without touching them. */
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/msg.h"
#include "status.h"

enum { WAIT = CLI_LONG };

static const struct cli_option table[] = {
	{ 'a', "all", NULL, "list every process group, not only jobs" },
	{ WAIT, "wait", "D", "wait up to D for the selectors to match" },
	{ 'J', "json", NULL, "print JSON" },
	{ 'o', "output", "COLUMNS",
	    "these columns; +COLUMNS adds to the usual" },
	{ 'H', "no-headings", NULL, "print no headings" },
	{ 'q', "quiet", NULL, "print nothing; the exit status tells" },
	{ 0 },
};

static struct cli cli = {
	.name = "pg-status",
	.usage =
	    "Usage: pg-status [options] [NAME|ID|PID...]\n"
	    "Show jobs, their members and what they listen on.\n"
	    "Columns: id, name, state, pid, owner, procs, mem, age, listen, command,\n"
	    "         user, ppid, pgid, sid\n",
	.tables = { table },
	.examples = "  pg-status                  every job\n"
		    "  pg-status --port 3000      who has port 3000?\n"
		    "  pg-status -q --wait 30s web --port 3000\n",
	.misuse = EXIT_MISUSE,
};

static void
options_parse(struct options *opt, int argc, char *argv[])
{
	columns_default(&opt->columns);
	cli.tables[1] = selectors_options();
	for (int key; (key = cli_next(&cli, argc, argv)) != -1;)
		switch (key) {
		case 'a':
			opt->all = true;
			break;
		case WAIT:
			opt->wait = cli_duration();
			break;
		case 'J':
			opt->json = true;
			break;
		case 'o':
			columns_parse(&opt->columns, optarg);
			break;
		case 'H':
			opt->no_headings = true;
			break;
		case 'q':
			opt->quiet = true;
			break;
		default:
			selectors_take(&opt->query, key);
		}
	selectors_finish(&opt->query, argv + optind);
	if (opt->wait != 0 && query_is_empty(&opt->query))
		cli_misuse(
		    "--wait needs something to wait for: a name, a pid, or --port");
	if (opt->json && opt->columns.chosen)
		cli_misuse(
		    "--output is for the table; pick from --json with jq");
}

/* Finds the innermost job that this process is a member of. */
static bool
job_around(struct proc proc, struct job *job)
{
	while (proc.ppid != 0 && proc_read(proc.ppid, &proc) == 0)
		if (job_of_keeper(&proc, job))
			return true;
	return false;
}

static int
targets_print(struct targets *targets, const struct options *opt)
{
	struct details details = { 0 };
	int result = targets_trace(targets);

	ARRAY_FOREACH(target, targets)
		if (target->kind == TARGET_TREE)
			job_around(target->members.at[0].proc, &target->job);
	if (result == 0)
		result = details_read(&details, targets, opt);
	if (result == 0)
		result = opt->json ? document_print(targets, &details) :
				     table_print(targets, &details, opt);
	details_free(&details);
	return result;
}

static int
status_show(struct targets *selected, const struct options *opt)
{
	const bool everything = query_is_empty(&opt->query);
	struct targets listed = { 0 };
	int result = 0;

	if (opt->all && (result = targets_trace(selected)) == 0)
		result = listing_groups(&listed, &opt->query,
		    everything ? NULL : selected);
	else if (everything)
		result = listing_jobs(&listed, &opt->query);
	if (result == 0)
		result =
		    targets_print(opt->all || everything ? &listed : selected,
			opt);
	targets_free(&listed);
	return result;
}

int
main(int argc, char *argv[])
{
	struct options opt = { 0 };
	struct selection selection = { 0 };

	options_parse(&opt, argc, argv);
	table_require(EXIT_FAILED);
	if (!query_is_empty(&opt.query))
		wait_select(&selection, &opt.query, opt.wait);
	/* A pid file that is not to be trusted selects nothing. */
	if (selection.status == EXIT_REFUSED)
		selection.status = EXIT_NO_MATCH;
	if (selection.status > (opt.quiet ? EXIT_NO_MATCH : 0))
		msg_warn("%s", selection.why);

	if (!opt.quiet && selection.status <= EXIT_NO_MATCH &&
	    status_show(&selection.targets, &opt) == -1) {
		msg_warn("cannot read the process table: %m");
		selection.status = EXIT_FAILED;
	}
	targets_free(&selection.targets);
	return cli_flush() == -1 ? EXIT_FAILED : selection.status;
}
