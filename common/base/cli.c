#include <errno.h>
#include <getopt.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/cli.h"
#include "base/msg.h"
#include "base/parse.h"
#include "base/sig.h"
#include "base/version.h"

enum { OPTIONS_MAX = 40, HELP_COLUMN = 29 };

static const struct cli_option standard[] = {
	{ 'h', "help", nullptr, "show this help" },
	{ 'V', "version", nullptr, "show the version" },
	{},
};

static const struct cli *tool;
static const struct cli_option *current;

/* Counts through the tool's tables, then the standard one. */
static const struct cli_option *
option_at(size_t index)
{
	const struct cli_option *tables[] = { tool->tables[0], tool->tables[1],
		standard };

	for (size_t i = 0; i < LENGTH(tables); i++)
		for (const struct cli_option *o = tables[i]; o && o->name; o++)
			if (index-- == 0)
				return o;
	return nullptr;
}

static const struct cli_option *
option_find(int key)
{
	const struct cli_option *o;

	for (size_t i = 0; (o = option_at(i)) != nullptr && o->key != key; i++)
		continue;
	return o;
}

/* The shell completions read this: two blanks come before each summary. */
static void
help_print(void)
{
	const struct cli_option *o;

	printf("%s\nOptions:\n", tool->usage);
	for (size_t i = 0; (o = option_at(i)) != nullptr; i++) {
		int width = o->key < CLI_LONG ? printf("  -%c, ", o->key) :
						printf("      ");

		width +=
		    printf("--%s %s", o->name, o->argument ? o->argument : "");
		printf("%*s  %s\n",
		    width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", o->help);
	}
	printf("\nExamples:\n%s\nSee %s(1) and pg-tools(7).\n", tool->examples,
	    tool->name);
}

static int
option_scan(int argc, char *argv[])
{
	struct option longs[OPTIONS_MAX + 1] = {};
	char shorts[2 * OPTIONS_MAX + 3] = "+:", *next = shorts + 2;
	const struct cli_option *o;

	for (size_t i = 0; i < OPTIONS_MAX && (o = option_at(i)) != nullptr;
	    i++) {
		longs[i] = (struct option){ o->name, o->argument != nullptr,
			nullptr, o->key };
		if (o->key >= CLI_LONG)
			continue;
		*next++ = (char)o->key;
		if (o->argument != nullptr)
			*next++ = ':';
	}
	opterr = optopt = 0;
	return getopt_long(argc, argv, shorts + !tool->wrapper, longs, nullptr);
}

/* People type -9 and -TERM, as kill(1) takes them. */
[[noreturn]] static void
letter_reject(char *argv[])
{
	const char *word = argv[optind - 1];

	if ((word[0] != '-' || word[1] != optopt || word[2] != '\0') &&
	    argv[optind] != nullptr)
		word = argv[optind];
	if (option_find('s') != nullptr && word[0] == '-' &&
	    sig_parse(word + 1) != -1)
		cli_misuse("unknown option %s; for a signal, use -s %s", word,
		    word + 1);
	cli_misuse("unknown option -%c; try --help", optopt);
}

int
cli_next(const struct cli *cli, int argc, char *argv[])
{
	tool = cli;
	program_invocation_short_name = (char *)cli->name;

	int key = option_scan(argc, argv);

	current = option_find(key == '?' || key == ':' ? optopt : key);
	if (key == 'h')
		help_print();
	if (key == 'V')
		printf("%s (pg-tools) %s\n", cli->name, VERSION);
	if (key == 'h' || key == 'V')
		exit(cli_flush() == 0 ? EXIT_SUCCESS : (int)cli->misuse);
	if (key != '?' && key != ':')
		return key;

	if (current != nullptr && key == ':')
		cli_misuse("--%s needs a value: --%s %s", current->name,
		    current->name, current->argument);
	if (current != nullptr)
		cli_misuse("--%s takes no value", current->name);
	if (optopt != 0)
		letter_reject(argv);
	cli_misuse("unknown or ambiguous option %s; try --help",
	    argv[optind - 1]);
}

void
cli_misuse(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	msg_vwarn(format, args);
	va_end(args);
	exit((int)tool->misuse);
}

void
cli_reject(const char *expected)
{
	cli_misuse("bad --%s '%.200s': expected %s", current->name, optarg,
	    expected);
}

long long
cli_number(long long min, long long max)
{
	char expected[80];
	long long number;

	if (parse_number(optarg, min, max, &number) == 0)
		return number;
	snprintf(expected, sizeof(expected), "a number from %lld to %lld", min,
	    max);
	cli_reject(expected);
}

msec_t
cli_duration(void)
{
	msec_t duration;

	if (parse_duration(optarg, &duration) == 0)
		return duration;
	cli_reject(errno == ERANGE ?
		"at most 36500d, or inf" :
		"a duration such as 10, 1.5, 250ms, 30s, 2m, 1h, 1d or inf");
}

uid_t
cli_user(const char *expected)
{
	const struct passwd *entry;
	long long uid;

	if (parse_number(optarg, 0, (uid_t)-2, &uid) == 0)
		return (uid_t)uid;
	if ((entry = getpwnam(optarg)) == nullptr)
		cli_reject(expected);
	return entry->pw_uid;
}

int
cli_signal(void)
{
	int signo = sig_parse(optarg);

	if (signo == -1)
		cli_reject("a signal such as TERM, sigint or 15; see kill -l");
	if (signo == SIGSTOP)
		cli_reject("a signal that can end a process");
	return signo;
}

/* A reader that has left, as head(1) does, has lost nothing that it wanted. */
int
cli_flush(void)
{
	if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
		return 0;
	msg_warn("cannot write the output: %m");
	return -1;
}
