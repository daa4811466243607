/* How the job ended: the exit status and the last words. */
#include "base/cli.h"
#include "base/msg.h"
#include "guard.h"

static int
exited(enum exit_status code)
{
	return (int)code << 8;
}

static int
status_decide(const struct guard *guard)
{
	if (guard->cause == CAUSE_TIMEOUT)
		return exited(EXIT_TIMEOUT);
	if (guard->command_status > 0)
		return guard->command_status;
	if (guard->state != STATE_DONE || guard->cause == CAUSE_KEEPER_KILLED)
		return exited(EXIT_WRAPPER);
	if (guard->cut_short || (guard->leaked && guard->opt.fail_on_leak))
		return exited(EXIT_LEAK);
	return 0;
}

void
outcome_conclude(struct guard *guard)
{
	char survivors[1024];

	guard->record.status = status_decide(guard);
	if (guard->cause == CAUSE_KEEPER_KILLED)
		msg_log("the keeper was killed, and so the job was too");
	if (guard->state != STATE_DONE)
		msg_log("cannot kill %s",
		    stop_describe(&guard->stop, survivors, sizeof(survivors)));
	if (guard->report_fd != -1 && report_write(guard) == -1) {
		msg_log("cannot write the report: %m");
		if (guard->record.status == 0)
			guard->record.status = exited(EXIT_WRAPPER);
	}
	status_ended(guard);
	guard->record.state =
	    guard->state == STATE_DONE ? RECORD_EMPTY : RECORD_FAILED;
	job_publish(guard);
}
