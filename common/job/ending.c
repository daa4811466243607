/*
 * The stopping of one target, as a state machine.  A job's keeper is asked to
 * do it.  We climb the ladder ourselves where there is no keeper, or it fails.
 */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/sig.h"
#include "destroy.h"
#include "proc/handle.h"

/* A guard that has not reacted in this time is wedged. */
#define REACTION (2 * SECOND)

void
task_init(struct task *task, struct target *target, const struct options *opt)
{
	const bool own = target->kind == TARGET_JOB && target->job.known;

	task->target = target;
	result_label(target, task->label, sizeof(task->label));
	task->keeper = target->job.keeper;
	task->front = target->job.front;
	task->record_fd = -1;
	task->request.signal = opt->signal != 0 ? opt->signal :
	    own					? target->job.record.signal :
						  SIGTERM;
	task->request.grace = opt->grace != -1 ? opt->grace :
	    own				       ? target->job.record.grace :
						 STOP_DEFAULT_GRACE;
	task->stop.tree = target->members;
	target->members = (struct tree){ 0 };
}

int
task_request(struct proc *keeper, struct request request)
{
	struct handle handle;

	if (handle_open(&handle, keeper) == -1)
		return -1;

	int result =
	    handle_queue(&handle, REQUEST_SIGNAL, request_pack(request));

	handle_close(&handle);
	return result;
}

static void
task_finish(struct task *task, enum scope scope)
{
	task->stage = STAGE_DONE;
	task->scope = scope;
	if (scope == SCOPE_FAILED)
		task->stop.phase = STOP_FAILED;
	task->stop.signalled += task->record.stopped + task->record.killed;
	task->stop.killed += task->record.killed;
	fd_close(task->record_fd);
}

static void
ladder_begin(struct task *task, msec_t grace)
{
	task->stage = STAGE_LADDER;
	stop_begin(&task->stop, task->request.signal, grace);
	stop_signal(&task->stop, 0);
}

static void
guard_signal(struct task *task, int signo)
{
	if (task->keeper.pid != 0)
		handle_send(&task->keeper, signo);
	if (task->front.pid != 0)
		handle_send(&task->front, signo);
}

/* Returns a guard process that is still there.  The record is read last. */
static struct proc *
guard_look(struct task *task)
{
	if (task->keeper.pid != 0 && proc_refresh(&task->keeper) == -1)
		task->keeper.pid = 0;
	if (task->front.pid != 0 && proc_refresh(&task->front) == -1)
		task->front.pid = 0;
	if (task->record_fd != -1)
		record_read(task->record_fd, &task->record);
	return task->front.pid != 0 ? &task->front :
	    task->keeper.pid != 0   ? &task->keeper :
				      NULL;
}

/* We hold the record open, so that its last word outlasts the keeper. */
static void
job_ask(struct task *task)
{
	const struct request request = task->request;

	task->record_fd = record_open(task->keeper.pid);
	if (task->record_fd != -1 &&
	    (record_read(task->record_fd, &task->record) == -1 ||
		strcmp(task->record.id, task->target->job.record.id) != 0)) {
		close(task->record_fd);
		task->record_fd = -1;
		task->record = (struct record){ 0 };
	}

	bool asked =
	    task->record_fd != -1 && task_request(&task->keeper, request) == 0;

	guard_signal(task, SIGCONT);
	task->stage = STAGE_ASKED;
	task->answer_by = clock_after(REACTION);
	task->deadline = request.grace == NEVER ?
	    NEVER :
	    clock_after(request.grace + REACTION);
	if (!asked && task->record.state < RECORD_STOPPING)
		ladder_begin(task, request.grace);
}

/* Both guard processes died before the job was empty: find what is left. */
static void
remains_adopt(struct task *task)
{
	task->stop.tree.reaper.pid = 0;
	if (abandoned_gather(&task->stop.tree, task->target->job.record.id) ==
	    -1)
		task_finish(task, SCOPE_FAILED);
	else
		ladder_begin(task, 0);
}

static void
dismiss_begin(struct task *task)
{
	task->stage = STAGE_DISMISS;
	task->deadline = clock_after(REACTION);
}

static struct proc *
last_member(struct task *task)
{
	struct tree *tree = &task->stop.tree;

	return tree->count > 0 ? &tree->at[tree->count - 1].proc : NULL;
}

/* From inside, the keeper's children prove it.  Asleep, it has counted them. */
static bool
only_we_remain(struct task *task, const struct insider *insider)
{
	if (stop_trace(&task->stop) == -1 ||
	    !insider_is_last(insider, &task->stop.tree))
		return false;
	guard_look(task);
	return task->keeper.pid != 0 && task->keeper.state == 'S' &&
	    task->record.state >= RECORD_STOPPING &&
	    stop_trace(&task->stop) == 0 &&
	    insider_is_last(insider, &task->stop.tree);
}

static struct proc *
asked_step(struct task *task, const struct insider *insider)
{
	if (task->inside && only_we_remain(task, insider)) {
		task_finish(task, SCOPE_JOB);
		return NULL;
	}

	struct proc *guard = guard_look(task);

	if (guard == NULL || task->record.state == RECORD_EMPTY)
		dismiss_begin(task);
	else if (task->record.state == RECORD_FAILED ||
	    clock_passed(task->deadline))
		ladder_begin(task, 0);
	else if (task->record.state < RECORD_STOPPING &&
	    clock_passed(task->answer_by))
		ladder_begin(task, task->request.grace);
	return task->inside ? NULL : guard;
}

static struct proc *
ladder_step(struct task *task, const struct insider *insider)
{
	struct stop *stop = &task->stop;

	stop_tick(stop);
	if (stop->phase == STOP_KILL) {
		if (task->inside)
			stop_trace(stop);
		insider_spare(insider, &stop->tree);
		stop->killed += stop_sweep(stop);
	}

	/* A member's last act may be to fork, so emptiness is seen twice. */
	bool empty = stop_trace(stop) == 0 &&
	    insider_is_last(insider, &stop->tree) && stop_trace(stop) == 0 &&
	    insider_is_last(insider, &stop->tree);

	if (empty && stop->tree.reaper.pid != 0 && !task->inside)
		dismiss_begin(task);
	else if (empty)
		task_finish(task, SCOPE_TREE);
	else if (stop->phase == STOP_FAILED)
		task_finish(task, SCOPE_FAILED);
	stop_doubt(stop);
	return last_member(task);
}

static struct proc *
dismiss_step(struct task *task)
{
	struct proc *guard = guard_look(task);

	if (guard == NULL && task->record.state == RECORD_EMPTY)
		task_finish(task, SCOPE_JOB);
	else if (guard == NULL)
		remains_adopt(task);
	else if (clock_passed(task->deadline) && task->stage == STAGE_DISMISS) {
		guard_signal(task, SIGKILL);
		task->stage = STAGE_EVICT;
		task->deadline = clock_after(STOP_PATIENCE);
	} else if (clock_passed(task->deadline)) {
		if (tree_add(&task->stop.tree, guard) == 0)
			stop_sweep(&task->stop); /* to learn why it survives */
		task_finish(task, SCOPE_FAILED);
	}
	return guard;
}

static struct proc *
stage_run(struct task *task, const struct insider *insider)
{
	switch (task->stage) {
	case STAGE_NEW:
		if (task->target->kind == TARGET_HIDDEN)
			task_finish(task, SCOPE_FAILED);
		else if (task->target->kind == TARGET_JOB)
			job_ask(task);
		else
			ladder_begin(task, task->request.grace);
		return NULL;
	case STAGE_ASKED:
		return asked_step(task, insider);
	case STAGE_LADDER:
		return ladder_step(task, insider);
	case STAGE_DISMISS:
	case STAGE_EVICT:
		return dismiss_step(task);
	default:
		return NULL;
	}
}

/* Signals wait, lest one end us while the ladder holds a tree stopped. */
struct proc *
task_step(struct task *task, const struct insider *insider)
{
	struct proc *awaited;
	sigset_t all, old;
	enum stage stage;

	sig_fill(&all);
	sig_mask(SIG_BLOCK, &all, &old);
	do {
		stage = task->stage;
		awaited = stage_run(task, insider);
	} while (task->stage != stage);
	sig_mask(SIG_SETMASK, &old, NULL);
	return awaited;
}
