/* How the job ended: the exit status, the last words, and the report. */
#include <sys/wait.h>

#include <stdio.h>

#include "array.h"
#include "cli.h"
#include "guard.h"
#include "msg.h"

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

static void
report_fill(struct json *json, const struct guard *guard)
{
	static const char *const reasons[] = { [CAUSE_EXIT] = "exit", [CAUSE_TIMEOUT] = "timeout",
		[CAUSE_OWNER] = "owner", [CAUSE_SIGNAL] = "signal", [CAUSE_DESTROY] = "destroy",
		[CAUSE_GUARD_KILLED] = "guard-killed", [CAUSE_KEEPER_KILLED] = "keeper-killed" };
	const struct record *record = &guard->record;
	int signo = WIFSIGNALED(record->status) ? WTERMSIG(record->status) : 0;

	json_open(json, NULL, '{');
	json_string(json, "id", record->id);
	json_string(json, "name", record->name[0] != '\0' ? record->name : NULL);
	json_string(json, "reason", reasons[guard->cause]);
	json_number(json, "status", signo != 0 ? 128 + signo : WEXITSTATUS(record->status));
	json_positive(json, "signal", signo);
	json_string(json, "scope", guard->state == STATE_DONE ? "job" : "failed");
	json_number(json, "stopped", stop_count(&guard->stop));
	json_number(json, "killed", guard->stop.killed);
	json_bool(json, "cut_short", guard->cut_short);
	json_open(json, "leftovers", '[');
	ARRAY_FOREACH(member, &guard->leftovers) {
		json_open(json, NULL, '{');
		json_number(json, "pid", member->proc.pid);
		json_string(json, "name", member->proc.name);
		json_close(json, '}');
	}
	json_close(json, ']');
	stop_survivors_json(&guard->stop, json);
	json_close(json, '}');
}

static int
report_write(const struct guard *guard)
{
	struct json json = { .out = fdopen(guard->report_fd, "w") };

	if (json.out == NULL)
		return -1;
	report_fill(&json, guard);

	bool failed = ferror(json.out);

	return fclose(json.out) == EOF || failed ? -1 : 0;
}

void
outcome_conclude(struct guard *guard)
{
	char survivors[1024];

	guard->record.status = status_decide(guard);
	if (guard->cause == CAUSE_KEEPER_KILLED)
		msg_log("the keeper was killed, and so the job was too");
	if (guard->state != STATE_DONE)
		msg_log("cannot kill %s", stop_describe(&guard->stop, survivors, sizeof(survivors)));
	if (guard->report_fd != -1 && report_write(guard) == -1) {
		msg_log("cannot write the report: %m");
		if (guard->record.status == 0)
			guard->record.status = exited(EXIT_WRAPPER);
	}
	guard->record.state = guard->state == STATE_DONE ? RECORD_EMPTY : RECORD_FAILED;
	job_publish(guard);
}
