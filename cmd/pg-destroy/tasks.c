#include <sys/param.h>
#include <sys/resource.h>

#include <poll.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/msg.h"
#include "base/sig.h"
#include "freeze.h"
#include "orphans.h"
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
		snprintf(label, size, "%s (%s)", name != NULL ? name : "job",
		    target->job.record.id);
	else if (target->kind == TARGET_HIDDEN)
		snprintf(label, size, "the port's holder");
	else if (target->kind == TARGET_TREE)
		snprintf(label, size, "%s (%d)",
		    target->members.at[0].proc.name, target->pid);
	else
		snprintf(label, size, "%s %d", target_kind_name(target),
		    target->pid);
	return label;
}

int
tasks_add(struct tasks *tasks, struct target *target, const struct options *opt,
    const struct insider *insider)
{
	struct task task = { .target = target,
		.ending = { .job = target->job,
		    .request = { SIGTERM, STOP_DEFAULT_GRACE },
		    .insider = insider,
		    .stop.tree = target->members,
		    .record_fd = -1 } };
	struct ending *ending = &task.ending;

	target_label(target, task.label);
	if (target->kind == TARGET_JOB && target->job.known)
		ending->request = (struct request){ target->job.record.signal,
			target->job.record.grace };
	if (opt->signal != 0)
		ending->request.signal = opt->signal;
	if (opt->grace != -1)
		ending->request.grace = opt->grace;
	if (target->kind != TARGET_JOB) {
		ending->stop.trace = orphans_trace;
		ending->stop.freeze = freeze_tree;
	}
	if (target->kind == TARGET_HIDDEN)
		ending_fail(ending);
	target->members = (struct tree){ 0 };
	return ARRAY_PUSH(tasks, task);
}

/* Signals wait, or one might end us while the ladder holds a tree stopped. */
static struct proc *
task_step(struct task *task)
{
	sigset_t all, old;

	sig_fill(&all);
	sig_mask(SIG_BLOCK, &all, &old);
	struct proc *awaited = ending_step(&task->ending);

	sig_mask(SIG_SETMASK, &old, NULL);
	return awaited;
}

/* Sleeps until the process ends or the deadline passes; may return early. */
static void
process_await(struct proc *proc, msec_t deadline)
{
	struct pollfd ended = { .fd = handle_pin(proc->pid), .events = POLLIN };
	msec_t soon = clock_after(HANDLE_POLL / 10);

	if (proc_refresh(proc) == 0 &&
	    poll(&ended, 1,
		clock_timeout(ended.fd == -1 ? MIN(deadline, soon) :
					       deadline)) == 1 &&
	    proc->state == PROC_UNKNOWN)
		clock_sleep(MIN(deadline,
		    soon)); /* a hidden zombie never blocks */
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

	if (task->ending.stage == ENDING_ASKED)
		stop_trace(&task->ending.stop);
	tree_describe(&task->ending.stop.tree, NULL, names, sizeof(names));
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

void
tasks_run(struct tasks *tasks, bool chatty)
{
	const size_t room = tasks_at_once();
	const msec_t began = clock_now();

	for (;;) {
		const msec_t looked = clock_now();
		struct proc *awaited = NULL;
		size_t busy = 0, holding = 0;

		ARRAY_FOREACH(task, tasks) {
			if (task->ending.stage != ENDING_NEW || holding < room)
				awaited = task_step(task) ?: awaited;
			busy += task->ending.stage != ENDING_DONE;
			holding += task->ending.record_fd != -1;
		}
		if (busy == 0)
			return;

		const msec_t now = clock_now();

		if (chatty && now - began > SECOND) {
			ARRAY_FOREACH(task, tasks)
				if (task->ending.stage != ENDING_DONE &&
				    task->ending.stage != ENDING_NEW)
					wait_explain(task, now - began);
			chatty = false;
		}

		/* A tree is watched for forks, and most come early. */
		msec_t next = now +
		    MAX(MIN(2 + (now - began) / 4, HANDLE_POLL),
			MIN(now - looked, 4 * HANDLE_POLL));

		if (awaited != NULL)
			process_await(awaited, next);
		else
			clock_sleep(next);
	}
}
