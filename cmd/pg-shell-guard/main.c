/*
 * pg-shell-guard: run a command so that nothing it forks outlives it.
 *
 * Two processes watch each other, both subreapers.  The front is the one that
 * the caller started.  Its child, the keeper, is the command's parent.
 * Whichever survives empties the job.  All that can fail is done here first,
 * while there is nothing to clean up.
 */
#include <sys/mman.h>
#include <sys/prctl.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/exec.h"
#include "base/fd.h"
#include "base/msg.h"
#include "base/sig.h"
#include "children.h"
#include "front.h"
#include "keeper.h"
#include "proc/glance.h"
#include "title.h"

/* Every message then begins "pg-shell-guard: NAME: ". */
static void
messages_name(const char *name)
{
	static char prefix[32 + JOB_NAME_MAX];

	snprintf(prefix, sizeof(prefix), "%s: %s",
	    program_invocation_short_name, name);
	program_invocation_short_name = prefix;
}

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
record_create(struct job *job)
{
	const struct options *opt = job->opt;

	job->record = (struct record){ .magic = RECORD_MAGIC,
		.grace = opt->grace,
		.signal = opt->signal,
		.front = getpid(),
		.owner = job->owner.count > 0 ? job->owner.at[0].proc.pid : 0 };
	id_make(job->record.id);
	if (opt->name != nullptr)
		memcpy(job->record.name, opt->name, strlen(opt->name));
	if ((job->record_fd = memfd_create(RECORD_FILE, MFD_CLOEXEC)) == -1)
		msg_die(EXIT_WRAPPER, "cannot create the job's record: %m");
}

static void
job_prepare(struct job *job, const struct options *opt)
{
	*job = (struct job){ .opt = opt,
		.signal_fd = -1,
		.wire = { { -1, -1 } },
		.later_wire = { { -1, -1 } },
		.leftovers.opt = opt,
		.outcome = { .opt = opt, .command_status = STATUS_UNKNOWN } };
	if (!glance_finds_us() || fd_reserve_standard() == -1)
		table_require(EXIT_WRAPPER);
	owner_open(&job->owner, opt);
	record_create(job);
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) == -1)
		msg_die(EXIT_WRAPPER, "cannot become a subreaper: %m");
	if (children_note_outsiders(&job->outsiders) == -1)
		msg_die(EXIT_WRAPPER,
		    "cannot list the children that it already has: %m");
	report_open(&job->report, opt);
	if (opt->report != nullptr || opt->status_fd != -1)
		job->outcome.began = clock_now();
}

/* Takes every signal for ourselves, and notes what the command is to have. */
static void
signals_take(struct launch *launch)
{
	const struct sigaction by_default = { .sa_handler = SIG_DFL };
	struct sigaction on_child;
	sigset_t all;

	sig_fill(&all);
	if (sigaction(SIGCHLD, &by_default, &on_child) == -1 ||
	    sig_mask(SIG_SETMASK, &all, &launch->mask) == -1)
		msg_die(EXIT_WRAPPER, "cannot take signals: %m");
	launch->ignores_children = on_child.sa_handler == SIG_IGN;
}

[[noreturn]] static void
guard_run(const struct options *opt)
{
	struct terminal terminal;
	struct job job;

	job_prepare(&job, opt);
	terminal_note(&terminal);

	struct launch launch = { .file = opt->file,
		.argv = opt->argv,
		.on_terminal = terminal.present,
		.leads_group = getpgrp() == job.record.front };

	/* Last of all: a Ctrl-C between this and the fork would be lost. */
	signals_take(&launch);
	if ((job.record.keeper = fork()) == -1)
		msg_die(EXIT_WRAPPER, "cannot start the keeper: %m");
	if (job.record.keeper == 0)
		keeper_run(&job, &launch);
	front_run(&job, &terminal);
}

/* A clean run never uses the heap, whose first page is slow to come by. */
int
main(int argc, char *argv[])
{
	char *words[OPTIONS_ROOM + argc + 1], text[title_room(argv)];
	struct options opt;

	title_prepare(argv, words + OPTIONS_ROOM, text);
	options_parse(&opt, argc, words + OPTIONS_ROOM);
	if (opt.name != nullptr)
		messages_name(opt.name);
	report_claim(opt.status_fd);
	if (opt.unguarded)
		return exec_command(opt.file, opt.argv, environ);
	guard_run(&opt);
}
