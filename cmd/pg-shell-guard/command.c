#include <sys/stat.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/exec.h"
#include "base/fd.h"
#include "command.h"
#include "proc/handle.h"

enum { ENTRY_SIZE = 32 + JOB_NAME_MAX, STACK_SPARE = 256 * 1024 };

static size_t
words_count(char *const words[])
{
	size_t count = 0;

	while (words[count] != nullptr)
		count++;
	return count;
}

size_t
command_stack_size(char *const argv[])
{
	return STACK_SPARE +
	    (words_count(argv) + words_count(environ)) / 2 * 4 * sizeof(char *);
}

static bool
starts_with(const char *entry, const char *prefix)
{
	return entry[0] == prefix[0] &&
	    strncmp(entry, prefix, strlen(prefix)) == 0;
}

/* Returns the slot of the variable with this "NAME=", or the empty last one. */
static char **
slot_find(char *envp[], const char *prefix)
{
	while (*envp != nullptr && !starts_with(*envp, prefix))
		envp++;
	return envp;
}

/* If a service manager's variable names the front, it is meant for us. */
static bool
pid_pass_on(char *envp[], const char *prefix, pid_t front,
    char entry[ENTRY_SIZE])
{
	char **slot = slot_find(envp, prefix);

	if (*slot == nullptr ||
	    strtol(*slot + strlen(prefix), nullptr, 10) != front)
		return false;
	snprintf(*slot = entry, ENTRY_SIZE, "%s%d", prefix, getpid());
	return true;
}

/* This one names a process by the inode of its pidfd.  It may be left out. */
static void
pidfd_id_pass_on(char *envp[], char entry[ENTRY_SIZE])
{
	static const char prefix[] = "LISTEN_PIDFDID=";
	char **slot = slot_find(envp, prefix);
	struct stat st;

	if (*slot == nullptr)
		return;

	const int self = handle_pin(getpid());

	if (self != -1 && fstat(self, &st) == 0)
		snprintf(*slot = entry, ENTRY_SIZE, "%s%llu", prefix,
		    (unsigned long long)st.st_ino);
	else
		memmove(slot, slot + 1, words_count(slot) * sizeof(*slot));
	fd_close(self);
}

int
command_exec(const char *file, char *const argv[], const struct record *record)
{
	char id[ENTRY_SIZE], name[ENTRY_SIZE], listen[ENTRY_SIZE],
	    pidfd_id[ENTRY_SIZE], watchdog[ENTRY_SIZE];
	char *envp[words_count(environ) + 3], **next = envp;

	for (char **entry = environ; *entry != nullptr; entry++)
		if (!starts_with(*entry, "PG_JOB=") &&
		    !starts_with(*entry, "PG_JOB_NAME="))
			*next++ = *entry;
	stpcpy(stpcpy(*next++ = id, "PG_JOB="), record->id);
	stpcpy(stpcpy(*next++ = name, "PG_JOB_NAME="), record->name);
	*next = nullptr;
	if (pid_pass_on(envp, "LISTEN_PID=", record->front, listen))
		pidfd_id_pass_on(envp, pidfd_id);
	pid_pass_on(envp, "WATCHDOG_PID=", record->front, watchdog);
	return exec_command(file, argv, envp);
}
