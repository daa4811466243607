#include <string.h>
#include <unistd.h>

#include "base/sig.h"
#include "relay.h"

static void
resend(pid_t pid, int signo, int code, union sigval value)
{
	if (code != SI_QUEUE || sigqueue(pid, signo, value) == -1)
		kill(pid, signo);
}

/* The terminal sends these to a whole group, so they need no witness. */
static bool
is_from_terminal(const siginfo_t *info)
{
	const int signo = info->si_signo;

	return info->si_code == SI_KERNEL &&
	    (signo == SIGINT || signo == SIGQUIT || signo == SIGTSTP ||
		signo == SIGTTIN || signo == SIGTTOU || signo == SIGWINCH);
}

static bool
is_from_guard(const struct record *record, const siginfo_t *info)
{
	return info->si_code == SI_USER &&
	    (info->si_pid == record->keeper || info->si_pid == record->front);
}

void
relay_to_keeper(const struct record *record, struct witness *witness,
    const siginfo_t *info)
{
	const int signo = info->si_signo;

	if (is_from_guard(record, info))
		return;

	/* For CONT, the keeper goes by whether the command is still stopped. */
	const bool to_group = signo != SIGCONT &&
	    (witness_had(witness, signo) || is_from_terminal(info));
	const bool command_has_it = to_group &&
	    (record->command == 0 || getpgid(record->command) == getpgrp());

	if (signo == SIGTERM)
		resend(record->keeper, SIGTERM, SI_QUEUE,
		    (union sigval){
			to_group ? NOTICE_STOP_GROUP : NOTICE_STOP });
	else if (!command_has_it)
		resend(record->keeper, signo, info->si_code, info->si_value);
	if (signo == SIGINT && is_from_terminal(info) &&
	    record->state == RECORD_STOPPING)
		sigqueue(record->keeper, SIGTERM,
		    (union sigval){ NOTICE_HURRY });
}

/* Lets a pending stop signal act, and returns when we are continued. */
static void
pending_stop_take(int signo)
{
	const sigset_t only = sig_only(signo);

	sig_mask(SIG_UNBLOCK, &only, nullptr);
	sig_mask(SIG_BLOCK, &only, nullptr);
}

/*
 * The record lags behind a shell's fg, so the last look is at the command
 * itself.  Our own signal is made pending before that look, so that any later
 * CONT cancels it.  STOP cannot be held pending, and TSTP stands in for it.
 */
void
relay_follow_suspension(const struct record *record)
{
	const int signo =
	    record->suspended == SIGSTOP ? SIGTSTP : record->suspended;
	struct proc command;

	signal(signo, SIG_DFL);
	kill(record->front, signo);
	if (proc_read(record->command, &command) == -1 ||
	    (command.state != 'T' && command.state != PROC_UNKNOWN))
		kill(record->front, SIGCONT);
	pending_stop_take(signo);
}

void
relay_suspend_alone(void)
{
	kill(getpid(), SIGTSTP);
	pending_stop_take(SIGTSTP);
}

/*
 * A command that is not stopped may have had its CONT already: from the
 * shell's fg, if it shares the front's group, or along with the stop signal.
 */
static bool
cont_is_needless(const struct record *record, bool shares_group)
{
	return record->suspended == 0 &&
	    (shares_group || record->state == RECORD_STOPPING);
}

void
relay_to_command(const struct record *record,
    const struct signalfd_siginfo *info)
{
	const int signo = (int)info->ssi_signo;
	const pid_t group = getpgid(record->command);
	const bool shares_group = group == getpgid(record->front);
	union sigval value;

	if ((pid_t)info->ssi_pid != record->front ||
	    getpid() == record->front ||
	    (signo == SIGCONT && cont_is_needless(record, shares_group)))
		return;
	memcpy(&value, &(uintptr_t){ info->ssi_ptr }, sizeof(value));
	/* As a terminal would send them; but HUP would kill workers. */
	if (!shares_group && group > 1 && group != getpgrp() &&
	    (signo == SIGINT || signo == SIGQUIT || signo == SIGTSTP ||
		signo == SIGCONT))
		killpg(group, signo);
	else
		resend(record->command, signo, info->ssi_code, value);
}

void
relay_to_front(const struct record *record, int signo)
{
	if (getppid() == record->front)
		kill(record->front, signo);
}
