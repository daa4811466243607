#include <signal.h>
#include <unistd.h>

#include "options.h"

enum { ALL = CLI_LONG, MISSING_OK, DRY_RUN };

static const struct cli_option table[] = {
	{ 's', "signal", "SIG", "the stop signal (the job's own, or TERM)" },
	{ 'g', "grace", "D", "from there to KILL (the job's own, or 10s)" },
	{ 'f', "force", nullptr, "KILL at once, also into a stop under way" },
	{ ALL, "all", nullptr, "stop every job that a name matches" },
	{ MISSING_OK, "missing-ok", nullptr, "exit 0 if nothing matches" },
	{ DRY_RUN, "dry-run", nullptr, "only show what would be stopped" },
	{ 'J', "json", nullptr, "print JSON" },
	{ 'q', "quiet", nullptr, "report only failures" },
	{},
};

static struct cli cli = {
	.name = "pg-destroy",
	.usage = "Usage: pg-destroy [options] [NAME|ID|PID...]\n"
		 "Stop a job or a process tree, and confirm that it is gone.\n",
	.tables = { table },
	.examples = "  pg-destroy web\n"
		    "  pg-destroy --missing-ok --port 3000\n"
		    "  pg-destroy --dry-run --pidfile /run/app.pid\n",
	.misuse = EXIT_MISUSE,
};

void
options_parse(struct options *opt, int argc, char *argv[])
{
	bool force = false;

	*opt = (struct options){ .grace = -1 };
	cli.tables[1] = selectors_options();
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
			selectors_take(&opt->query, key);
		}
	if (force || opt->signal == SIGKILL)
		opt->grace = 0;
	opt->query.hasty = opt->quiet && !opt->missing_ok;
	selectors_finish(&opt->query, argv + optind);
	if (query_is_empty(&opt->query))
		cli_misuse(
		    "say what to stop: a job's name, a pid, or --port PORT; pg-status lists the jobs");
}
