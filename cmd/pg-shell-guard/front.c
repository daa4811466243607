#include <sys/wait.h>

#include <errno.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/msg.h"
#include "base/sig.h"
#include "children.h"
#include "front.h"
#include "keeper.h"
#include "relay.h"

/* What only a lasting job needs is put off for this long. */
static const struct timespec settle_time = { .tv_nsec = 10 * 1000 * 1000 };

struct front {
	struct job *job;
	const struct terminal *terminal;
	struct witness witness;
	bool settled;
	bool keeper_gone;
	int keeper_status; /* as from wait(2) */
	int interrupted; /* the signal that cut the wait for leftovers, or 0 */
};

static void
front_settle(struct front *front)
{
	const struct record *record = &front->job->record;

	/* An earlier witness would have signals that the command missed. */
	if (record->command == 0)
		return;
	front->settled = true;
	/*
	 * The /proc of an outer PID namespace is useless to us.  At the start
	 * we only checked that it lists us by our pid, which it may by chance.
	 */
	if (proc_inner_pid(record->front) > 0) {
		kill(record->keeper, SIGKILL);
		table_require(EXIT_WRAPPER);
	}
	if (front->terminal->present)
		witness_start(&front->witness);
}

/* As pid 1 we get the orphans of others too. */
static void
keeper_reap(struct front *front)
{
	pid_t pid;

	do
		pid = waitpid(-1, &front->keeper_status, WNOHANG | __WALL);
	while (pid != front->job->record.keeper && pid != 0 &&
	    !(pid == -1 && errno == ECHILD));
	front->keeper_gone = pid != 0;
}

static bool
is_ignored(int signo)
{
	struct sigaction inherited;

	return sigaction(signo, nullptr, &inherited) == 0 &&
	    inherited.sa_handler == SIG_IGN;
}

/* With the command gone, Ctrl-C and Ctrl-Z can only be meant for us. */
static void
signal_take(struct front *front, const siginfo_t *info)
{
	const struct record *record = &front->job->record;
	const int signo = info->si_signo;

	if (signo == SIGCHLD) {
		if (!front->keeper_gone && record->suspended != 0)
			relay_follow_suspension(record);
	} else if ((signo == SIGINT || signo == SIGQUIT) &&
	    record->state == RECORD_LINGERING && !is_ignored(signo)) {
		front->interrupted = signo;
		kill(record->keeper, SIGTERM);
	} else if (signo == SIGTSTP && record->state != RECORD_RUNNING &&
	    getpgid(record->command) == -1)
		relay_suspend_alone();
	else
		relay_to_keeper(record, &front->witness, info);
}

static void
front_turn(struct front *front)
{
	struct job *job = front->job;
	siginfo_t info;
	sigset_t all;

	sig_fill(&all);

	const int signo =
	    sigtimedwait(&all, &info, front->settled ? nullptr : &settle_time);

	/* Reap first: only then is the record sure to be the keeper's last. */
	if (signo == SIGCHLD)
		keeper_reap(front);
	record_read(job->record_fd, &job->record);
	if (signo != -1)
		signal_take(front, &info);
	else if (!front->settled)
		front_settle(front);
}

static bool
keeper_exited(const struct front *front, int code)
{
	return front->keeper_gone &&
	    front->keeper_status == outcome_exited(code);
}

void
front_run(struct job *job, const struct terminal *terminal)
{
	struct front front = { .job = job, .terminal = terminal };

	/* The keeper alone watches the owner. */
	job->owner.count = 0;
	job->owner.fd = -1;
	job_let_go(job);
	while (!front.keeper_gone && job->record.state != RECORD_FAILED)
		front_turn(&front);
	witness_end(&front.witness);
	if (job->record.state < RECORD_EMPTY) {
		/* It could not start the command, and has said why. */
		if (keeper_exited(&front, EXIT_WRAPPER) &&
		    job->record.command == 0)
			_exit(EXIT_WRAPPER);
		children_add_outsiders(&job->outsiders, terminal->present);
		job_take_over(job);
	}
	if (!keeper_exited(&front, KEEPER_JOB_ENDED))
		terminal_restore(terminal);
	sig_exit_like(job->record.status ?: front.interrupted);
}
