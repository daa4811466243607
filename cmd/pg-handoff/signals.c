#include <sys/prctl.h>
#include <sys/signalfd.h>

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/array.h"
#include "base/cli.h"
#include "base/fd.h"
#include "base/msg.h"
#include "job/tree.h"
#include "signals.h"

/* A shell that exits sends its HUP a moment before the terminal goes. */
static constexpr msec_t HANGUP_TIME = 200;

static void
signals_fill(sigset_t *set)
{
	static const int taken[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM,
		SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ };

	sigemptyset(set);
	for (size_t i = 0; i < LENGTH(taken); i++)
		sigaddset(set, taken[i]);
}

static bool
has_terminal(void)
{
	const int fd =
	    open("/dev/tty", O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	fd_close(fd);
	return fd != -1;
}

void
signals_block(struct signals *signals)
{
	struct tree ancestors = {};
	struct sigaction inherited;
	sigset_t set;

	signals_fill(&set);
	if (signal(SIGCHLD, SIG_DFL) == SIG_ERR ||
	    sigprocmask(SIG_BLOCK, &set, nullptr) == -1 ||
	    sigaction(SIGHUP, nullptr, &inherited) == -1)
		msg_die(EXIT_WRAPPER, "cannot take signals: %m");
	signals->nohup = inherited.sa_handler == SIG_IGN;
	signals->judge_at = NEVER;
	/* A script that started us shares our group, and passes nothing on. */
	if (has_terminal())
		tree_add_ancestors(&ancestors);
	ARRAY_FOREACH(each, &ancestors)
		if (each->proc.pgid != getpgrp() ||
		    !proc_is_shell(each->proc.pid))
			ARRAY_PUSH(&signals->relays, each->proc.pid);
	tree_free(&ancestors);
}

/* As a subreaper we get the keeper of a killed guard, and see it end. */
int
signals_open(struct signals *signals)
{
	sigset_t set;

	signals_fill(&set);
	if ((signals->fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC)) !=
		-1 &&
	    prctl(PR_SET_CHILD_SUBREAPER, 1) == 0)
		return 0;
	msg_warn("cannot watch child processes: %m");
	return -1;
}

/*
 * A HUP from the kernel is a hang-up.  One from a shell or a wrapper above us
 * is a hang-up if the terminal goes with it, and otherwise "kill -HUP".  Any
 * other asks for a swap.
 */
static void
hup_take(struct signals *signals, const struct signalfd_siginfo *info)
{
	if (info->ssi_code == SI_KERNEL)
		signals->stop |= !signals->nohup;
	else if (pids_has(&signals->relays, (pid_t)info->ssi_pid))
		signals->judge_at = clock_after(HANGUP_TIME);
	else
		signals->swap = true;
}

void
signals_step(struct signals *signals, pid_t server)
{
	struct signalfd_siginfo info;

	while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
		const int signo = (int)info.ssi_signo;

		if (signo == SIGHUP)
			hup_take(signals, &info);
		else if ((signo == SIGUSR1 || signo == SIGUSR2) && server != 0)
			kill(server, signo);
		signals->stop |=
		    signo == SIGINT || signo == SIGQUIT || signo == SIGTERM;
	}
	if (!clock_passed(signals->judge_at))
		return;
	signals->judge_at = NEVER;
	if (has_terminal())
		signals->swap = true;
	else
		signals->stop |= !signals->nohup;
}

void
signals_wait(const struct signals *signals, struct waits *waits)
{
	waits_add(waits, signals->fd, POLLIN);
	waits_until(waits, signals->judge_at);
}
