/* The guard's command line. */
#include <limits.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/parse.h"
#include "guard.h"

enum {
	OWNER_ENV = CLI_LONG,
	OWNER_FD,
	LEADER_FIRST,
	LINGER,
	FAIL_ON_LEAK,
	REPORT,
	STATUS_FD,
	SHELL
};

static const struct cli_option table[] = {
	{ 'c', "command", "STRING", "run STRING as sh -c does" },
	{ 'e', "errexit", NULL, "with -c, pass -e to the shell" },
	{ 'n', "name", "NAME", "label for pg-status and pg-destroy" },
	{ 'o', "owner", "PID|none", "whose death ends the job (the parent)" },
	{ OWNER_ENV, "owner-env", "VAR",
	    "take that pid from VAR; if unset, just exec" },
	{ OWNER_FD, "owner-fd", "N", "end the job when descriptor N hangs up" },
	{ 't', "timeout", "D", "end the job after D, and exit 124" },
	{ 's', "signal", "SIG", "the stop signal (TERM)" },
	{ 'g', "grace", "D", "from the stop signal to KILL (10s)" },
	{ LEADER_FIRST, "leader-first", NULL,
	    "stop the command first, and then the rest" },
	{ LINGER, "linger", "D", "how long leftovers may run on (2s)" },
	{ FAIL_ON_LEAK, "fail-on-leak", NULL,
	    "exit 123 if leftovers had to be stopped" },
	{ REPORT, "report", "FILE", "write how the job ended, as JSON" },
	{ STATUS_FD, "status-fd", "N",
	    "write JSON to N at the start and at the end" },
	{ SHELL, "shell", "PATH", "the shell for -c (/bin/sh)" },
	{ 'q', "quiet", NULL, "report only failures" },
	{ 0 },
};

static const struct cli cli = {
	.name = "pg-shell-guard",
	.usage =
	    "Usage: pg-shell-guard [options] -c STRING [ARG0 [ARG...]]\n"
	    "       pg-shell-guard [options] [--] COMMAND [ARG...]\n"
	    "Run a command so that nothing it forks outlives it or its owner.\n",
	.tables = { table },
	.examples = "  pg-shell-guard -c 'npm start'\n"
		    "  pg-shell-guard --timeout 10m --fail-on-leak make check\n"
		    "  pg-shell-guard --name db --owner none redis-server &\n",
	.misuse = EXIT_WRAPPER,
	.wrapper = true,
};

struct script {
	char *text, *shell;
	bool errexit;
};

static bool
owner_parse(const char *text, pid_t *owner)
{
	char word[8];
	long long pid = OWNER_NONE;
	bool none = parse_word(text, word, sizeof(word)) == 0 &&
	    strcasecmp(word, "none") == 0;

	if (!none && parse_number(text, 1, PID_LAST, &pid) == -1)
		return false;
	*owner = (pid_t)pid;
	return true;
}

static void
owner_from_environment(struct options *opt)
{
	const char *value = getenv(optarg);

	opt->unguarded = value == NULL || value[0] == '\0';
	if (!opt->unguarded && !owner_parse(value, &opt->owner))
		cli_misuse("bad %s='%.200s': expected a pid, or none", optarg,
		    value);
}

static void
option_take(struct options *opt, struct script *script, int key)
{
	switch (key) {
	case 'c':
		script->text = optarg;
		break;
	case 'e':
		script->errexit = true;
		break;
	case SHELL:
		script->shell = optarg;
		break;
	case 'n':
		if (!record_name_valid(opt->name = optarg))
			cli_reject("1 to 64 bytes, not all digits");
		break;
	case 'o':
		if (!owner_parse(optarg, &opt->owner))
			cli_reject("a pid, or none");
		break;
	case OWNER_ENV:
		owner_from_environment(opt);
		break;
	case OWNER_FD:
		opt->owner_fd = (int)cli_number(0, INT_MAX);
		break;
	case 't':
		if ((opt->timeout = cli_duration()) == 0)
			opt->timeout = NEVER;
		break;
	case 's':
		opt->signal = cli_signal();
		break;
	case 'g':
		opt->grace = cli_duration();
		break;
	case LEADER_FIRST:
		opt->leader_first = true;
		break;
	case LINGER:
		opt->linger = opt->drain = cli_duration();
		break;
	case FAIL_ON_LEAK:
		opt->fail_on_leak = true;
		break;
	case STATUS_FD:
		opt->status_fd = (int)cli_number(3, INT_MAX);
		break;
	case REPORT:
		opt->report = optarg;
		break;
	default:
		opt->quiet = true;
	}
}

static void
script_command(struct options *opt, const struct script *script)
{
	const char *arg0 = opt->operands[0];

	if (arg0 != NULL && arg0[0] == '-' && arg0[strspn(arg0, "-")] != '\0')
		cli_misuse("options go before -c: here %s would only become $0",
		    arg0);
	opt->file = script->shell != NULL ? script->shell : _PATH_BSHELL;
	opt->shell[0] = script->shell != NULL ? script->shell : "sh";
	opt->shell[1] = script->errexit ? "-ec" : "-c";
	opt->shell[2] = script->text;
}

void
options_parse(struct options *opt, int argc, char *argv[])
{
	struct script script = { 0 };
	int key;

	*opt = (struct options){ .owner = OWNER_PARENT,
		.owner_fd = -1,
		.status_fd = -1,
		.signal = SIGTERM,
		.timeout = NEVER,
		.grace = STOP_DEFAULT_GRACE,
		.linger = 2 * SECOND,
		.drain = 60 * SECOND };
	while (script.text == NULL && (key = cli_next(&cli, argc, argv)) != -1)
		option_take(opt, &script, key);
	if (opt->owner == OWNER_PARENT && opt->owner_fd != -1)
		opt->owner = OWNER_NONE;

	opt->operands = argv + optind;
	if (script.text != NULL)
		script_command(opt, &script);
	else if ((opt->file = opt->operands[0]) == NULL)
		cli_misuse("no command; give one, or -c STRING, or try --help");
}
