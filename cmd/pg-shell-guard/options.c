#include <errno.h>
#include <limits.h>
#include <paths.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/parse.h"
#include "job/record.h"
#include "job/stop.h"
#include "options.h"
#include "shell.h"

enum {
	OWNER_ENV = CLI_LONG,
	OWNER_FD,
	LEADER_FIRST,
	LINGER,
	SPARE,
	FAIL_ON_LEAK,
	PRESERVE_STATUS,
	REPORT,
	STATUS_FD,
	SHELL
};

static const struct cli_option table[] = {
	{ 'c', "command", "STRING", "run STRING as sh -c does" },
	{ 'e', "errexit", nullptr, "with -c, pass -e to the shell" },
	{ 'n', "name", "NAME", "label for pg-status and pg-destroy" },
	{ 'o', "owner", "PID|parent|none",
	    "whose death ends the job (the caller)" },
	{ OWNER_ENV, "owner-env", "VAR",
	    "take that pid from VAR; if unset, just exec" },
	{ OWNER_FD, "owner-fd", "N", "end the job when descriptor N hangs up" },
	{ 't', "timeout", "D", "end the job after D, and exit 124" },
	{ PRESERVE_STATUS, "preserve-status", nullptr,
	    "after a timeout, exit as the command did" },
	{ 's', "signal", "SIG", "the stop signal (TERM)" },
	{ 'g', "grace", "D", "from the stop signal to KILL (10s)" },
	{ LEADER_FIRST, "leader-first", nullptr,
	    "stop the command first, and then the rest" },
	{ LINGER, "linger", "D", "how long leftovers may run on (2s)" },
	{ SPARE, "spare", "PATTERN",
	    "let a daemon of this name outlive the job" },
	{ FAIL_ON_LEAK, "fail-on-leak", nullptr,
	    "exit 123 if leftovers had to be stopped" },
	{ REPORT, "report", "FILE", "write how the job ended, as JSON" },
	{ STATUS_FD, "status-fd", "N",
	    "write JSON to N at the start and at the end" },
	{ SHELL, "shell", "PATH", "the shell for -c (/bin/sh)" },
	{ 'q', "quiet", nullptr, "report only failures" },
	{},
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

/* What is needed only while parsing. */
struct parser {
	struct options *opt;
	char *script, *shell;
	bool errexit, owner_given;
	size_t spares;
};

static bool
owner_parse(const char *text, pid_t *owner)
{
	char word[8];
	const bool short_word = parse_word(text, word, sizeof(word)) == 0;
	long long pid;

	if (short_word && strcasecmp(word, "none") == 0)
		pid = OWNER_NONE;
	else if (short_word && strcasecmp(word, "parent") == 0)
		pid = OWNER_PARENT;
	else if (parse_number(text, 1, PID_LAST, &pid) == -1)
		return false;
	*owner = (pid_t)pid;
	return true;
}

static void
owner_take(struct parser *parser, int key)
{
	struct options *opt = parser->opt;
	const char *value = key == OWNER_ENV ? getenv(optarg) : optarg;

	if (parser->owner_given)
		cli_misuse("a job has one owner: give -o or --owner-env once");
	parser->owner_given = true;
	opt->unguarded =
	    key == OWNER_ENV && (value == nullptr || *value == '\0');
	if (opt->unguarded || owner_parse(value, &opt->owner))
		return;
	if (key == OWNER_ENV)
		cli_misuse("bad %s='%.200s': expected a pid, parent or none",
		    optarg, value);
	cli_reject("a pid, parent or none");
}

static void
spare_take(struct parser *parser)
{
	if (optarg[0] == '\0' || optarg[0] == '/')
		cli_reject("a process's name, such as ssh-agent or 'gpg-*'");
	if (parser->spares == SPARE_MAX)
		cli_misuse("too many --spare patterns; the limit is %d",
		    SPARE_MAX);
	parser->opt->spare[parser->spares++] = optarg;
}

/* Takes an option that says when and how the job ends. */
static void
ending_take(struct options *opt, int key)
{
	switch (key) {
	case OWNER_FD:
		opt->owner_fd = (int)cli_number(0, INT_MAX);
		break;
	case 't':
		opt->timeout = cli_duration() ?: NEVER;
		break;
	case PRESERVE_STATUS:
		opt->preserve_status = true;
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
	default:
		opt->fail_on_leak = true;
	}
}

static void
option_take(struct parser *parser, int key)
{
	struct options *opt = parser->opt;

	switch (key) {
	case 'c':
		parser->script = optarg;
		break;
	case 'e':
		parser->errexit = true;
		break;
	case SHELL:
		parser->shell = optarg;
		break;
	case 'n':
		if (!record_name_valid(opt->name = optarg))
			cli_reject("1 to 64 bytes, not all digits");
		break;
	case 'o':
	case OWNER_ENV:
		owner_take(parser, key);
		break;
	case SPARE:
		spare_take(parser);
		break;
	case REPORT:
		opt->report = optarg;
		break;
	case STATUS_FD:
		opt->status_fd = (int)cli_number(STDERR_FILENO + 1, INT_MAX);
		break;
	case 'q':
		opt->quiet = true;
		break;
	default:
		ending_take(opt, key);
	}
}

/* To a shell -ce is two options, but getopt(3) has taken "e" for the script. */
static void
flags_after_c_take(struct parser *parser, char *argv[])
{
	const char *word = argv[optind - 1], *flags = parser->script;

	if (flags == word || word[1] == '-' || argv[optind] == nullptr ||
	    flags[strspn(flags, "abcefhilmnpqsuvxCE")] != '\0')
		return;
	if (flags[strspn(flags, "e")] != '\0')
		cli_misuse(
		    "%s: only -e may be joined to -c; begin the script with set, or call the guard by a shell's name",
		    word);
	parser->errexit = true;
	parser->script = argv[optind++];
}

/* Puts sh -c STRING before the operands. */
static void
script_command(struct parser *parser, char *argv[])
{
	struct options *opt = parser->opt;

	flags_after_c_take(parser, argv);

	const char *arg0 = argv[optind];

	if (arg0 != nullptr && arg0[0] == '-' &&
	    arg0[strspn(arg0, "-")] != '\0')
		cli_misuse("options go before -c: here %s would only become $0",
		    arg0);
	shell_strip_make_prefixes(parser->script);
	opt->file = parser->shell ?: _PATH_BSHELL;
	opt->argv = argv + optind - 3;
	opt->argv[0] = parser->shell ?: "sh";
	opt->argv[1] = parser->errexit ? "-ec" : "-c";
	opt->argv[2] = parser->script;
}

static void
plain_command(struct parser *parser, char *argv[])
{
	struct options *opt = parser->opt;

	opt->argv = argv + optind;
	if ((opt->file = opt->argv[0]) == nullptr)
		cli_misuse("no command; give one, or -c STRING, or try --help");
	if (parser->errexit || parser->shell != nullptr)
		cli_misuse("%s is for the shell of -c, and there is no -c",
		    parser->errexit ? "-e" : "--shell");
}

void
options_parse(struct options *opt, int argc, char *argv[])
{
	struct parser parser = { .opt = opt };
	char *shell = shell_named(argv[0]);
	int key = 0;

	*opt = (struct options){ .owner = OWNER_DEFAULT,
		.owner_fd = -1,
		.status_fd = -1,
		.signal = SIGTERM,
		.timeout = NEVER,
		.grace = STOP_DEFAULT_GRACE,
		.linger = 2 * SECOND,
		.drain = 60 * SECOND };
	if (shell != nullptr) {
		program_invocation_short_name = (char *)cli.name;
		opt->file = shell_find(shell);
		opt->argv = argv;
		opt->argv[0] = shell;
		return;
	}
	while (key != 'c' && (key = cli_next(&cli, argc, argv)) != -1)
		option_take(&parser, key);
	if (parser.script != nullptr)
		script_command(&parser, argv);
	else
		plain_command(&parser, argv);
}
