/* The front stands in for the command, and takes over if the keeper dies. */
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <errno.h>
#include <unistd.h>

#include "base/array.h"
#include "base/cli.h"
#include "base/msg.h"
#include "base/sig.h"
#include "closing.h"
#include "guard.h"

/* All that can fail is done here, while there is nothing to clean up. */
void
front_prepare(struct guard *guard)
{
	const struct sigaction by_default = { .sa_handler = SIG_DFL };
	struct stat st;
	sigset_t all;

	guard->terminal = launch_on_terminal();
	if (fstat(STDIN_FILENO, &st) == 0 && S_ISFIFO(st.st_mode))
		guard->stdin_pipe = st.st_ino;
	/* Each process that reads a signalfd gets its own signals. */
	sig_fill(&all);
	guard->signal_fd = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
	if (guard->signal_fd == -1 ||
	    sigaction(SIGCHLD, &by_default, &guard->on_child) == -1)
		msg_die(EXIT_WRAPPER, "cannot take signals: %m");
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) == -1)
		msg_die(EXIT_WRAPPER, "cannot become a subreaper: %m");
	if (brood_estrange(guard) == -1)
		msg_die(EXIT_WRAPPER,
		    "cannot list the children that it already has: %m");
}

static void
take_over(struct guard *guard, int keeper_status)
{
	/* It could not start the command, and has said why. */
	if (WIFEXITED(keeper_status) &&
	    WEXITSTATUS(keeper_status) == EXIT_WRAPPER &&
	    guard->record.command == 0)
		_exit(EXIT_WRAPPER);
	guard->owner = (struct owner){ .pidfd = -1, .fd = -1 };
	guard->command =
	    guard->record.state == RECORD_LINGERING ? 0 : guard->record.command;
	guard->cause = CAUSE_KEEPER_KILLED;
	brood_inherit(guard);
	job_supervise(guard);
}

/* True once the keeper has ended.  As pid 1 we get others' orphans too. */
static bool
keeper_reap(const struct guard *guard, int *status)
{
	pid_t pid;

	while ((pid = waitpid(-1, status, WNOHANG | __WALL)) !=
	    guard->record.keeper)
		if (pid == 0 || (pid == -1 && errno == ECHILD))
			return pid == -1;
	return true;
}

/* With the command gone, Ctrl-C can only mean the wait for its leftovers. */
static bool
interrupts_linger(const struct guard *guard, int signo)
{
	struct sigaction inherited;

	return (signo == SIGINT || signo == SIGQUIT) &&
	    guard->record.state == RECORD_LINGERING &&
	    sigaction(signo, NULL, &inherited) == 0 &&
	    inherited.sa_handler != SIG_IGN;
}

void
front_run(struct guard *guard)
{
	const int keep[] = { STDERR_FILENO, guard->record_fd, guard->report_fd,
		guard->signal_fd, guard->opt.status_fd };
	int interrupted = 0, status = 0;
	bool keeper_gone = false;
	siginfo_t info;
	sigset_t all;

	close_all_except(keep, LENGTH(keep));
	sig_fill(&all);
	while (!keeper_gone && guard->record.state != RECORD_FAILED) {
		if (sigwaitinfo(&all, &info) == -1)
			continue;
		/* Reap first: only then is the record sure to be the last. */
		keeper_gone =
		    info.si_signo == SIGCHLD && keeper_reap(guard, &status);
		record_read(guard->record_fd, &guard->record);
		if (interrupts_linger(guard, info.si_signo)) {
			interrupted = info.si_signo;
			kill(guard->record.keeper, SIGTERM);
		} else if (info.si_signo != SIGCHLD)
			relay_from_caller(guard, &info);
		else if (!keeper_gone)
			relay_follow_suspension(guard);
	}
	if (guard->record.state < RECORD_EMPTY)
		take_over(guard, status);
	if (interrupted != 0 && guard->record.status == 0)
		sig_exit_like(interrupted);
	sig_exit_like(guard->record.status);
}
