/*
 * Signals go from the caller to the front, to the keeper, to the command:
 * each hop is to an unreaped child.  Suspension travels the other way.
 */
#include <string.h>
#include <unistd.h>

#include "base/sig.h"
#include "guard.h"

static void
resend(pid_t pid, int signo, int code, union sigval value)
{
	if (code != SI_QUEUE || sigqueue(pid, signo, value) == -1)
		kill(pid, signo);
}

static bool
command_has_it(const struct guard *guard, const siginfo_t *info)
{
	if (!guard->terminal || info->si_code != SI_KERNEL)
		return false;
	switch (info->si_signo) {
	case SIGINT:
	case SIGQUIT:
	case SIGTSTP:
	case SIGTTIN:
	case SIGTTOU:
	case SIGWINCH:
		return true;
	case SIGHUP:
	case SIGCONT:
		/* A hang-up goes to the session's leader alone. */
		return getsid(0) != getpid();
	default:
		return false;
	}
}

void
relay_from_caller(const struct guard *guard, const siginfo_t *info)
{
	bool ours = info->si_code == SI_USER &&
	    (info->si_pid == guard->record.keeper ||
		info->si_pid == guard->record.front);

	if (!ours && !command_has_it(guard, info))
		resend(guard->record.keeper, info->si_signo, info->si_code,
		    info->si_value);
}

void
relay_to_command(const struct guard *guard, const struct signalfd_siginfo *info)
{
	const int signo = (int)info->ssi_signo;
	union sigval value;
	/* As a terminal would send them.  But HUP would kill workers. */
	bool to_group = !guard->terminal &&
	    (signo == SIGINT || signo == SIGQUIT || signo == SIGTSTP ||
		signo == SIGCONT);

	/* The shell's fg has woken the whole group already. */
	if (guard->command == 0 ||
	    (guard->terminal && signo == SIGCONT &&
		guard->record.suspended == 0))
		return;
	memcpy(&value, &(uintptr_t){ info->ssi_ptr }, sizeof(value));
	if (to_group)
		killpg(guard->command, signo);
	if (!to_group || getpgid(guard->command) != guard->command)
		resend(guard->command, signo, info->ssi_code, value);
}

void
relay_to_front(const struct guard *guard, int signo)
{
	if (getppid() == guard->record.front)
		kill(guard->record.front, signo);
}

/* The keeper has seen the command stop, or with 0, run or end. */
void
relay_suspension(struct guard *guard, int signo)
{
	/* A second stop is news too: wait(2) may never show the run between. */
	if (signo == 0 && guard->record.suspended == 0)
		return;
	guard->record.suspended = signo;
	job_publish(guard);
	relay_to_front(guard, signo != 0 ? SIGCHLD : SIGCONT);
}

/*
 * The front stops as the command did.  The record lags behind a shell's fg, so
 * the last look is at the command itself.  The signal is made pending first, so
 * that any later CONT cancels it.  STOP cannot be held; TSTP stands in.
 */
void
relay_follow_suspension(struct guard *guard)
{
	int signo = guard->record.suspended == SIGSTOP ?
	    SIGTSTP :
	    guard->record.suspended;
	struct proc command;
	sigset_t only;

	if (signo == 0)
		return;
	signal(signo, SIG_DFL);
	kill(guard->record.front, signo);
	if (proc_read(guard->record.command, &command) == -1 ||
	    (command.state != 'T' && command.state != PROC_UNKNOWN))
		kill(guard->record.front, SIGCONT);
	sigemptyset(&only);
	sigaddset(&only, signo);
	sig_mask(SIG_UNBLOCK, &only, NULL);
	sig_mask(SIG_BLOCK, &only, NULL);
}
