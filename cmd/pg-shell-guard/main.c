/* pg-shell-guard: run a command so that nothing it forks outlives it. */
#include <sys/mman.h>

#include <string.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/exec.h"
#include "base/msg.h"
#include "base/sig.h"
#include "guard.h"

/* It begins with a letter, so that it never reads as a pid. */
static void
id_make(char id[JOB_ID_LENGTH + 1])
{
	uint8_t bytes[JOB_ID_LENGTH];

	if (getentropy(bytes, sizeof(bytes)) == -1)
		msg_die(EXIT_WRAPPER, "cannot make a job id: %m");
	id[0] = "abcdef"[bytes[0] % 6];
	for (int i = 1; i < JOB_ID_LENGTH; i++)
		id[i] = "0123456789abcdef"[bytes[i] % 16];
}

static void
record_create(struct guard *guard)
{
	const struct options *opt = &guard->opt;

	guard->record = (struct record){ .magic = RECORD_MAGIC,
		.grace = opt->grace,
		.signal = opt->signal,
		.front = getpid(),
		.owner = guard->owner.proc.pid };
	id_make(guard->record.id);
	if (opt->name != NULL)
		memcpy(guard->record.name, opt->name, strlen(opt->name));
	if ((guard->record_fd = memfd_create(RECORD_FILE, MFD_CLOEXEC)) == -1)
		msg_die(EXIT_WRAPPER, "cannot create the job's record: %m");
}

static noreturn void
guard_run(struct guard *guard, const struct command *command, char *argv[])
{
	sigset_t all;

	status_open(guard->opt.status_fd);
	table_require(EXIT_WRAPPER);
	owner_open(&guard->owner, &guard->opt);
	record_create(guard);
	front_prepare(guard);
	guard->report_fd = report_open(guard->opt.report);

	/* Last of all: a Ctrl-C between this and the fork would be lost. */
	sig_fill(&all);
	if (sig_mask(SIG_SETMASK, &all, &guard->mask) == -1 ||
	    (guard->record.keeper = fork()) == -1)
		msg_die(EXIT_WRAPPER, "cannot start the keeper: %m");
	if (guard->record.keeper == 0)
		keeper_run(guard, command, argv);
	front_run(guard);
}

int
main(int argc, char *argv[])
{
	struct guard guard = { .command_status = -1, .tripwire = { -1, -1 } };

	options_parse(&guard.opt, argc, argv);

	char *words[argc + 3], text[command_size(&guard.opt)];
	struct command command = command_copy(&guard.opt, words, text);

	if (guard.opt.unguarded)
		return exec_command(command.file, command.argv, environ);
	guard_run(&guard, &command, argv);
}
