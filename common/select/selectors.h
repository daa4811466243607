/* The selectors on the command line of pg-status and pg-destroy. */
#ifndef SELECTOR_H
#define SELECTOR_H

#include "base/cli.h"

#define ANY_USER ((uid_t)-1)

struct selector {
	char **operands; /* names, ids and pids */
	const char *pidfile;
	int port;
	pid_t group, session;
	uid_t user;
	bool self, abandoned, user_given;
};

extern const struct cli_option selector_options[];

/* Takes an option from that table, and then the operands. */
void selector_take(struct selector *, int key);
void selector_finish(struct selector *, char *operands[]);

bool selector_is_empty(const struct selector *);

/* The pid that an operand gives, or 0 if it is a name or an id. */
pid_t selector_pid(const char *operand);

#endif
