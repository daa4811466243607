#include <sys/prctl.h>

#include <string.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/msg.h"
#include "events.h"
#include "keeper.h"
#include "relay.h"
#include "title.h"

static void
keeper_set_up(struct job *job)
{
	char title[sizeof(KEEPER_PREFIX) + JOB_ID_LENGTH];

	job->record.keeper = getpid();
	job->outsiders.count = 0;
	job->leftovers.own_input = input_own();
	/* Whoever kills by the command's name or text is to miss the keeper. */
	stpcpy(stpcpy(title, KEEPER_PREFIX), job->record.id);
	/* The front's death need only wake us: getppid(2) tells the rest. */
	if (prctl(PR_SET_PDEATHSIG, SIGCHLD) == -1 ||
	    prctl(PR_SET_CHILD_SUBREAPER, 1) == -1 || job_publish(job) == -1 ||
	    title_set(title) == -1 || (job->signal_fd = events_open()) == -1 ||
	    tripwire_open(&job->wire) == -1)
		msg_die(EXIT_WRAPPER, "cannot set up the keeper: %m");
	if (job->record.keeper == 1)
		msg_die(EXIT_WRAPPER,
		    "its children are in another PID namespace; run it with unshare --fork --mount-proc");
	if (getppid() != job->record.front)
		_exit(EXIT_WRAPPER);
}

void
keeper_run(struct job *job, const struct launch *launch)
{
	keeper_set_up(job);

	const pid_t command = launch_command(launch, &job->record, &job->wire);

	if (command == -1) {
		msg_warn("cannot start the command: %m");
		_exit(EXIT_WRAPPER);
	}
	job->record.command = command;
	job->command_alive = true;
	job_publish(job);
	report_start(&job->report, &job->record);
	job_let_go(job);
	/* Linux lets a wire lead to a group that has not been made yet. */
	if ((launch->on_terminal || !launch->leads_group) &&
	    tripwire_open(&job->later_wire) == 0)
		tripwire_aim(&job->later_wire, -command);
	job_supervise(job);

	/* The front leaves without us.  While we stay, the job can be found. */
	if (job->state == STATE_FAILED) {
		relay_to_front(&job->record, SIGCHLD);
		close(STDERR_FILENO);
		job_outwait(job);
	}
	_exit(job->outcome.cause == CAUSE_EXIT ? KEEPER_JOB_ENDED :
						 KEEPER_JOB_STOPPED);
}
