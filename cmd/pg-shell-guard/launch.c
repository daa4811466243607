/* Starting the command, in the process group that it would have had. */
#include <fcntl.h>
#include <unistd.h>

#include "base/array.h"
#include "base/cli.h"
#include "base/fd.h"
#include "base/msg.h"
#include "base/sig.h"
#include "guard.h"

bool
launch_on_terminal(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (tcgetpgrp(fd) != -1)
			return true;

	int tty = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool foreground = tty != -1 && tcgetpgrp(tty) == getpgrp();

	fd_close(tty);
	return foreground;
}

static noreturn void
launch_fail(void)
{
	msg_warn("cannot start the command: %m");
	_exit(EXIT_WRAPPER);
}

static noreturn void
child_exec(const struct guard *guard, const struct command *command)
{
	if ((guard->on_child.sa_handler == SIG_IGN &&
		sigaction(SIGCHLD, &guard->on_child, NULL) == -1) ||
	    sig_mask(SIG_SETMASK, &guard->mask, NULL) == -1)
		launch_fail();
	command_exec(command, &guard->record);
}

/*
 * Should both guard processes die at once, the kernel closes this pipe, and
 * the end that it closes second has it send KILL to the command's group.
 */
static int
tripwire_arm(const int tripwire[2], pid_t group)
{
	for (int i = 0; i < 2; i++)
		if (fcntl(tripwire[i], F_SETOWN, -group) == -1 ||
		    fcntl(tripwire[i], F_SETSIG, SIGKILL) == -1 ||
		    fcntl(tripwire[i], F_SETFL, O_ASYNC) == -1)
			return -1;
	return 0;
}

static noreturn void
child_lead_group(const struct guard *guard, const struct command *command)
{
	if (setpgid(0, 0) == -1 ||
	    tripwire_arm(guard->tripwire, getpid()) == -1)
		launch_fail();
	child_exec(guard, command);
}

static pid_t
launch_in_new_group(struct guard *guard, const struct command *command)
{
	if (setpgid(0, 0) == -1 || pipe2(guard->tripwire, O_CLOEXEC) == -1)
		return -1;

	pid_t pid = vfork();

	if (pid == 0)
		child_lead_group(guard, command);
	return pid;
}

/* What the terminal sent before the fork reached us, and missed the child. */
static void
terminal_catch_up(pid_t child)
{
	static const int typed[] = { SIGINT, SIGQUIT, SIGTSTP, SIGHUP };
	const struct timespec now = { 0 };
	sigset_t set;
	int signo;

	sigemptyset(&set);
	for (size_t i = 0; i < LENGTH(typed); i++)
		sigaddset(&set, typed[i]);
	while ((signo = sigtimedwait(&set, NULL, &now)) != -1)
		kill(child, signo);
}

/*
 * The command stays in the caller's group, so the terminal treats it as it
 * would have.  It waits at a gate until we are out of reach of a group kill.
 * We leave the session too, or the group could never become orphaned.
 */
static pid_t
launch_in_callers_group(const struct guard *guard,
    const struct command *command)
{
	int gate[2];
	char go = 0;
	pid_t pid;

	if (pipe2(gate, O_CLOEXEC) == -1 || (pid = fork()) == -1)
		return -1;
	if (pid == 0) {
		close(gate[1]);
		if (read(gate[0], &go, 1) != 1)
			_exit(EXIT_WRAPPER);
		child_exec(guard, command);
	}
	if (setsid() == -1)
		return -1; /* our exit closes the gate */
	terminal_catch_up(pid);
	return write(gate[1], &go, 1) == 1 ? pid : -1;
}

void
launch_command(struct guard *guard, const struct command *command)
{
	guard->command = guard->terminal ?
	    launch_in_callers_group(guard, command) :
	    launch_in_new_group(guard, command);
	if (guard->command == -1)
		launch_fail();
	guard->record.command = guard->command;
	job_publish(guard);
}
