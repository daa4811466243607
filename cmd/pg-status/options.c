#include <unistd.h>

#include "listening.h"
#include "options.h"
#include "select/selectors.h"

enum { WAIT = CLI_LONG, LISTENING };

static const struct cli_option table[] = {
	{ 'a', "all", nullptr, "list every process group, not only jobs" },
	{ WAIT, "wait", "D", "wait up to D for the selectors to match" },
	{ 'J', "json", nullptr, "print JSON" },
	{ 'o', "output", "COLUMNS",
	    "these columns; +COLUMNS adds to the usual" },
	{ 'H', "no-headings", nullptr, "print no headings" },
	{ 'q', "quiet", nullptr,
	    "report only failures; the exit status tells" },
	{ LISTENING, "listening", nullptr, "what listens on any socket" },
	{},
};

static char usage[512] = "Usage: pg-status [options] [NAME|ID|PID...]\n"
			 "Show jobs, their members and what they listen on.\n";

static struct cli cli = {
	.name = "pg-status",
	.usage = usage,
	.tables = { table },
	.examples = "  pg-status                  every job\n"
		    "  pg-status --port 3000      who has port 3000?\n"
		    "  pg-status --listening      who listens on what?\n"
		    "  pg-status -q --wait 30s web --port 3000\n",
	.misuse = EXIT_MISUSE,
};

static void
options_finish(struct options *opt, const struct layout *added)
{
	const struct criterion *source = query_source(&opt->query);
	const bool listeners =
	    source != nullptr && source->selector == &listening;

	opt->with_members = !query_is_empty(&opt->query) && !listeners;
	if (opt->layout.count == 0)
		layout_add_usual(&opt->layout,
		    opt->all || listeners ? USUAL | WITH_ALL : USUAL);
	layout_extend(&opt->layout, added);
	if (opt->wait != 0 && query_is_empty(&opt->query))
		cli_misuse(
		    "--wait needs something to wait for: a name, a pid, or --port");
	if (opt->json && opt->layout_given)
		cli_misuse(
		    "--output is for the table; pick from --json with jq");
}

void
options_parse(struct options *opt, int argc, char *argv[])
{
	struct layout added = {};

	*opt = (struct options){};
	layout_help(usage, sizeof(usage));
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
			if (optarg[0] == '+')
				layout_add_named(&added, optarg + 1);
			else
				layout_add_named(&opt->layout, optarg);
			opt->layout_given = true;
			break;
		case 'H':
			opt->no_headings = true;
			break;
		case 'q':
			opt->quiet = true;
			break;
		case LISTENING:
			opt->query.criteria[SELECTORS_MAX - 1].selector =
			    &listening;
			break;
		default:
			selectors_take(&opt->query, key);
		}
	selectors_finish(&opt->query, argv + optind);
	opt->query.hasty = opt->quiet && opt->wait == 0;
	options_finish(opt, &added);
}
