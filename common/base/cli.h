/*
 * The command line.  One table gives both the parser and --help.  Unlike the
 * rest of the library, these functions report a mistake and exit.
 */
#pragma once

#include <sys/types.h>

#include "base/clock.h"

enum exit_status {
	EXIT_NO_MATCH = 1,
	EXIT_MISUSE = 2,
	EXIT_FAILED = 3,
	EXIT_REFUSED = 4,
	/* A wrapper keeps out of the way of its command's statuses. */
	EXIT_LEAK = 123,
	EXIT_TIMEOUT = 124,
	EXIT_WRAPPER = 125,
	EXIT_CANNOT_RUN = 126,
	EXIT_NOT_FOUND = 127,
};

/* Keys for options with no letter: a tool's own, and a shared table's. */
enum { CLI_LONG = 256, CLI_SHARED = 512 };

struct cli_option {
	int key;
	const char *name;     /* null ends a table */
	const char *argument; /* null: takes none */
	const char *help;
};

struct cli {
	const char *name;
	const char *usage;
	const struct cli_option *tables[2];
	const char *examples;
	enum exit_status misuse;
	bool wrapper; /* options end at the first operand */
};

/* As getopt_long(3), with --help, --version and mistakes dealt with. */
int cli_next(const struct cli *, int argc, char *argv[]);

/* These read, or reject, the argument of the option that was returned last. */
long long cli_number(long long min, long long max);
msec_t cli_duration(void);
int cli_signal(void);
uid_t cli_user(const char *expected);
[[noreturn]] void cli_reject(const char *expected);

/* Says what is wrong with the command line, and exits. */
[[gnu::format(printf, 1, 2), noreturn]]
void cli_misuse(const char *format, ...);

/* Flushes stdout.  Returns -1, and says why, if output was lost. */
int cli_flush(void);
