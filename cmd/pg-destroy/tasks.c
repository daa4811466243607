#include <sys/param.h>
#include <sys/resource.h>

#include <poll.h>
#include <string.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/msg.h"

#include "bomb.h"
#include "job/abandoned.h"
#include "proc/handle.h"
#include "tasks.h"

/* Descriptors to leave free; a job under way holds one. */
enum { FD_RESERVE = 12 };

const char *
target_label(const struct target *target, char label[TARGET_LABEL_SIZE])
{
	const size_t size = TARGET_LABEL_SIZE;
	const char *name = job_name(&target->job);

	if (target_is_job(target))
		snprintf(label, size, "%s (%s)", name != nullptr ? name : "job",
		    target->job.record.id);
	else if (target->kind == TARGET_HIDDEN)
		snprintf(label, size, "the listener");
	else if (target->kind == TARGET_TREE)
		snprintf(label, size, "%s (%d)",
		    target->members.at[0].proc.name, target->pid);
	else
		snprintf(label, size, "%s %d", target_kind_name(target),
		    target->pid);
	return label;
}

/* Returns this grace period, or a longer one of a guard in the tree. */
static msec_t
grace_longest(const struct tree *tree, msec_t grace)
{
	struct job job;

	ARRAY_FOREACH(member, tree)
		if (job_of_keeper(&member->proc, &job) && job.known)
			grace = MAX(grace, job.record.grace);
	return grace;
}

static struct request
request_make(const struct target *target, const struct options *opt)
{
	const struct record *record = &target->job.record;
	struct request request = { SIGTERM, STOP_DEFAULT_GRACE };

	if (target->kind == TARGET_JOB && target->job.known)
		request = (struct request){ record->signal, record->grace };
	request.grace = grace_longest(&target->members, request.grace);
	if (opt->signal != 0)
		request.signal = opt->signal;
	if (opt->grace != -1)
		request.grace = opt->grace;
	return request;
}

int
tasks_add(struct tasks *tasks, struct target *target, const struct options *opt,
    const struct insider *insider)
{
	struct task task = { .target = target,
		.ending = { .job = target->job,
		    .request = request_make(target, opt),
		    .insider = insider,
		    .stop.tree = target->members,
		    .record_fd = -1 } };

	target_label(target, task.label);
	if (target->kind == TARGET_HIDDEN)
		ending_fail(&task.ending);
	target->members = (struct tree){};
	return ARRAY_PUSH(tasks, task);
}

/* Sleeps until the process ends or the deadline passes; may return early. */
static void
process_await(struct proc *proc, msec_t deadline)
{
	struct pollfd ended = { .fd = handle_pin(proc->pid), .events = POLLIN };

	if (ended.fd == -1)
		deadline = MIN(deadline, clock_after(HANDLE_POLL / 10));
	if (proc_refresh(proc) == 0)
		poll(&ended, 1, clock_timeout(deadline));
	fd_close(ended.fd);
}

static size_t
tasks_at_once(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == -1)
		return 1;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	getrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_cur > FD_RESERVE ? limit.rlim_cur - FD_RESERVE : 1;
}

static void
wait_explain(struct task *task, msec_t waited)
{
	const msec_t left = task->ending.request.grace - waited;
	char names[256];

	if (task->ending.stage == ENDING_NEW ||
	    task->ending.stage == ENDING_DONE)
		return;
	if (task->ending.stage == ENDING_ASKED)
		stop_trace(&task->ending.stop);
	tree_describe(&task->ending.stop.tree, nullptr, names, sizeof(names));
	if (task->ending.stop.tree.count == 0)
		msg_log("%s: waiting a few seconds for the guard to exit",
		    task->label);
	else if (task->ending.request.grace == NEVER)
		msg_log("%s: waiting without limit for %s; -f kills at once",
		    task->label, names);
	else if (left > 0)
		msg_log("%s: waiting up to %llds more for %s; -f kills at once",
		    task->label, (long long)howmany(left, SECOND), names);
	else
		msg_log("%s: waiting a few seconds for %s to die", task->label,
		    names);
}

static int
remains_take(const struct job *job, struct tree *members, void *tasks)
{
	ARRAY_FOREACH(task, (struct tasks *)tasks) {
		struct ending *ending = &task->ending;

		if (ending->stage != ENDING_ABANDONED ||
		    strcmp(job->record.id, ending->job.record.id) != 0)
			continue;
		if (tree_merge(&ending->stop.tree, members) == -1)
			ending_fail(ending);
	}
	tree_free(members);
	return 0;
}

/* One search finds what is left of all the jobs whose guard has died. */
static void
remains_find(struct tasks *tasks)
{
	bool searched = false, failed = false;

	ARRAY_FOREACH(task, tasks) {
		if (task->ending.stage == ENDING_ABANDONED && !searched) {
			searched = true;
			failed = abandoned_each(&(struct jobs){}, remains_take,
				     tasks) == -1;
		}
		if (task->ending.stage == ENDING_ABANDONED)
			(failed ? ending_fail : ending_adopt)(&task->ending);
	}
}

/* What one round of steps has found. */
struct round {
	struct proc *awaited; /* one process that has to end; or null */
	bool busy;	      /* some task is not done */
	bool urgent;	      /* some task may be done in the next round */
};

static struct round
round_run(struct tasks *tasks, struct orphans *orphans, size_t room)
{
	const bool searched = orphans_find(orphans) == 0;
	struct round round = {};
	size_t holding = 0;

	ARRAY_FOREACH(task, tasks) {
		struct ending *ending = &task->ending;

		if (!searched && task->target->kind != TARGET_JOB)
			ending->seems_empty = false;
		if (bomb_is_suspected(ending))
			round.awaited = bomb_step(orphans, ending);
		else if (ending->stage != ENDING_NEW || holding < room)
			round.awaited = ending_step(ending) ?: round.awaited;
		holding += ending->record_fd != -1;
		round.busy |= ending->stage != ENDING_DONE;
		round.urgent |= searched && ending->stage == ENDING_LADDER &&
		    ending->seems_empty;
	}
	remains_find(tasks);
	return round;
}

int
tasks_run(struct tasks *tasks, bool chatty)
{
	const size_t room = tasks_at_once();
	const msec_t began = clock_now();
	struct orphans orphans = {};
	int result = 0;

	ARRAY_FOREACH(task, tasks)
		if (result == 0 && task->target->kind != TARGET_JOB)
			result = orphans_watch(&orphans, task->target,
			    &task->ending);
	while (result == 0) {
		const msec_t looked = clock_now();
		const struct round round = round_run(tasks, &orphans, room);
		const msec_t now = clock_now();
		/* Most trees end early.  A long round earns a long pause. */
		const msec_t next = now +
		    MAX(MIN(2 + (now - began) / 4, HANDLE_POLL),
			MIN(now - looked, 4 * HANDLE_POLL));

		if (!round.busy)
			break;
		if (chatty && now - began > SECOND) {
			ARRAY_FOREACH(task, tasks)
				wait_explain(task, now - began);
			chatty = false;
		}
		if (!round.urgent && round.awaited != nullptr)
			process_await(round.awaited, next);
		else if (!round.urgent)
			clock_sleep(next);
	}
	orphans_free(&orphans);
	return result;
}
