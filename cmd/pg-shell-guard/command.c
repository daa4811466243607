/*
 * The command's arguments and environment.  Both are built on the stack: the
 * first use of the heap would cost more than all else that the guard does.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/exec.h"
#include "guard.h"

size_t
command_size(const struct options *opt)
{
	size_t size = strlen(opt->file) + 1;

	for (const char *const *word = opt->shell; *word != NULL; word++)
		size += strlen(*word) + 1;
	for (char **word = opt->operands; *word != NULL; word++)
		size += strlen(*word) + 1;
	return size;
}

struct command
command_copy(const struct options *opt, char *words[], char *text)
{
	struct command command = { .file = text, .argv = words };

	text = stpcpy(text, opt->file) + 1;
	for (const char *const *word = opt->shell; *word != NULL; word++)
		text = stpcpy(*words++ = text, *word) + 1;
	for (char **word = opt->operands; *word != NULL; word++)
		text = stpcpy(*words++ = text, *word) + 1;
	*words = NULL;
	return command;
}

static bool
starts_with(const char *entry, const char *prefix)
{
	return entry[0] == prefix[0] &&
	    strncmp(entry, prefix, strlen(prefix)) == 0;
}

/* A manager's variable that names the guard is meant for the command. */
static char *
pid_pass_on(char *entry, const char *prefix, pid_t front, char copy[32])
{
	if (!starts_with(entry, prefix) ||
	    strtol(entry + strlen(prefix), NULL, 10) != front)
		return entry;
	snprintf(copy, 32, "%s%d", prefix, getpid());
	return copy;
}

void
command_exec(const struct command *command, const struct record *record)
{
	char id[32], name[32 + JOB_NAME_MAX], listen[32], watchdog[32];
	size_t count = 0;

	while (environ[count] != NULL)
		count++;

	char *envp[count + 3], **next = envp;

	for (char **entry = environ; *entry != NULL; entry++)
		if (!starts_with(*entry, "PG_JOB=") &&
		    !starts_with(*entry, "PG_JOB_NAME=")) {
			*next = pid_pass_on(*entry,
			    "LISTEN_PID=", record->front, listen);
			*next = pid_pass_on(*next,
			    "WATCHDOG_PID=", record->front, watchdog);
			next++;
		}
	stpcpy(stpcpy(*next++ = id, "PG_JOB="), record->id);
	stpcpy(stpcpy(*next++ = name, "PG_JOB_NAME="), record->name);
	*next = NULL;
	_exit(exec_command(command->file, command->argv, envp));
}
