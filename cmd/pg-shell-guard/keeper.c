/* The keeper gets out of harm's way, starts the command, and sees it out. */
#include <sys/prctl.h>

#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/cli.h"
#include "base/msg.h"
#include "closing.h"
#include "guard.h"

/* Whoever kills by the command's name or text is to miss the keeper. */
static int
title_set(char *argv[], const char *id)
{
	char title[16], *end = argv[0];

	stpcpy(stpcpy(title, KEEPER_PREFIX), id);
	for (char **arg = argv; *arg == end; arg++)
		end += strlen(*arg) + 1;
	strncpy(argv[0], title, (size_t)(end - argv[0]) - 1);
	return prctl(PR_SET_NAME, title);
}

void
keeper_run(struct guard *guard, const struct command *command, char *argv[])
{
	guard->record.keeper = getpid();
	guard->brood.outsiders.count = 0;
	/* The front's death need only wake us: getppid(2) tells the rest. */
	if (prctl(PR_SET_PDEATHSIG, SIGCHLD) == -1 ||
	    prctl(PR_SET_CHILD_SUBREAPER, 1) == -1 ||
	    record_write(guard->record_fd, &guard->record) == -1 ||
	    title_set(argv, guard->record.id) == -1)
		msg_die(EXIT_WRAPPER, "cannot set up the keeper: %m");
	if (guard->record.keeper == 1)
		msg_die(EXIT_WRAPPER,
		    "its children are in another PID namespace; run it with unshare --fork --mount-proc");
	if (getppid() != guard->record.front)
		_exit(EXIT_WRAPPER);
	launch_command(guard, command);
	status_started(guard);

	const int keep[] = { STDERR_FILENO, guard->record_fd, guard->report_fd,
		guard->signal_fd, guard->owner.pidfd, guard->owner.fd,
		guard->tripwire[0], guard->tripwire[1], guard->opt.status_fd };

	close_all_except(keep, LENGTH(keep));
	job_supervise(guard);

	/* The front leaves without us.  While we stay, the job can be found. */
	if (guard->record.state == RECORD_FAILED) {
		relay_to_front(guard, SIGCHLD);
		close(STDERR_FILENO);
		job_outwait(guard);
	}
	_exit(0);
}
