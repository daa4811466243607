#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "ending.h"
#include "job/abandoned.h"
#include "proc/handle.h"

static void
finish(struct ending *ending, enum scope scope)
{
	const struct record *record = &ending->job.record;

	ending->stage = ENDING_DONE;
	ending->scope = scope;
	ending->stop.signalled += record->stopped + record->killed;
	ending->stop.killed += record->killed;
	fd_close(ending->record_fd);
	ending->record_fd = -1;
}

void
ending_fail(struct ending *ending)
{
	ending->stop.phase = STOP_FAILED;
	finish(ending, SCOPE_FAILED);
}

static void
enter(struct ending *ending, enum ending_stage stage, msec_t limit)
{
	ending->stage = stage;
	ending->deadline = clock_after(limit);
}

static void
ladder_begin(struct ending *ending, msec_t grace)
{
	ending->stage = ENDING_LADDER;
	stop_begin(&ending->stop, ending->request.signal, grace);
	stop_signal(&ending->stop, 0);
}

static void
guard_signal(struct job *job, int signo)
{
	if (job->keeper.pid != 0)
		handle_send(&job->keeper, signo, NULL);
	if (job->front.pid != 0)
		handle_send(&job->front, signo, NULL);
}

/* Returns a guard process that is still there.  The record is read last. */
static struct proc *
guard_look(struct ending *ending)
{
	struct job *job = &ending->job;

	if (job->keeper.pid != 0 && proc_refresh(&job->keeper) == -1)
		job->keeper.pid = 0;
	if (job->front.pid != 0 && proc_refresh(&job->front) == -1)
		job->front.pid = 0;
	if (ending->record_fd != -1)
		record_read(ending->record_fd, &job->record);
	if (job->front.pid != 0)
		return &job->front;
	return job->keeper.pid != 0 ? &job->keeper : NULL;
}

/* The record stays open, so that we can read its last state after the keeper.
 */
static struct proc *
new_step(struct ending *ending)
{
	const msec_t grace = ending->request.grace;
	struct job *job = &ending->job;
	struct record record;

	ending->record_fd =
	    job->keeper.pid != 0 ? record_open(job->keeper.pid) : -1;
	if (ending->record_fd != -1 &&
	    (record_read(ending->record_fd, &record) == -1 ||
		strcmp(record.id, job->record.id) != 0)) {
		close(ending->record_fd);
		ending->record_fd = -1;
	}
	const bool asked = ending->record_fd != -1 &&
	    keeper_request(&job->keeper, ending->request) == 0;

	guard_signal(job, SIGCONT);
	ending->answer_by = clock_after(STOP_REACTION);
	enter(ending, ENDING_ASKED,
	    grace == NEVER ? NEVER : grace + STOP_REACTION);
	if (!asked &&
	    (ending->record_fd == -1 || record.state < RECORD_STOPPING))
		ladder_begin(ending, grace);
	return NULL;
}

/* Traces the tree.  True if all that is left waits for the caller to end. */
static bool
is_empty(struct ending *ending)
{
	const struct insider *insider = ending->insider;

	if (stop_trace(&ending->stop) == -1)
		return false;
	ARRAY_FOREACH(member, &ending->stop.tree)
		if (insider == NULL ||
		    !(pidset_has(&insider->guards, member->proc.pid) ||
			insider->is_peer(&member->proc)))
			return false;
	return true;
}

/*
 * From inside, the keeper never sees its job empty, so we look ourselves.  Its
 * counts are final once it sleeps, for then it has reaped all that ended.
 */
static bool
only_we_remain(struct ending *ending)
{
	if (!is_empty(ending))
		return false;
	guard_look(ending);
	return ending->job.keeper.pid != 0 && ending->job.keeper.state == 'S' &&
	    ending->job.record.state >= RECORD_STOPPING && is_empty(ending);
}

static struct proc *
asked_step(struct ending *ending)
{
	if (ending->insider != NULL && only_we_remain(ending)) {
		finish(ending, SCOPE_JOB);
		return NULL;
	}
	struct proc *guard = guard_look(ending);
	const int state = ending->job.record.state;

	if (guard == NULL || state == RECORD_EMPTY)
		enter(ending, ENDING_GUARD_EXITS, STOP_REACTION);
	else if (state == RECORD_FAILED || clock_passed(ending->deadline))
		ladder_begin(ending, 0);
	else if (state < RECORD_STOPPING && clock_passed(ending->answer_by))
		ladder_begin(ending, ending->request.grace);
	return ending->insider != NULL ? NULL : guard;
}

static struct proc *
ladder_step(struct ending *ending)
{
	struct stop *stop = &ending->stop;
	struct tree *tree = &stop->tree;

	if (ending->insider != NULL && stop_trace(stop) == 0)
		ARRAY_FOREACH(member, tree)
			member->spared = pidset_has(&ending->insider->guards,
			    member->proc.pid);
	stop_step(stop);
	/* A member's last act may be to fork, so emptiness is seen twice. */
	const bool seemed_empty = is_empty(ending),
		   empty = seemed_empty && is_empty(ending);

	if (empty && tree->reaper.pid != 0 && ending->insider == NULL)
		enter(ending, ENDING_GUARD_EXITS, STOP_REACTION);
	else if (empty)
		finish(ending, SCOPE_TREE);
	else if (stop->phase == STOP_FAILED)
		ending_fail(ending);
	stop_hurry_if_denied(stop);
	return tree->count > 0 ? &tree->at[tree->count - 1].proc : NULL;
}

static int
remains_take(const struct job *job, struct tree *members, void *context)
{
	struct ending *ending = context;
	struct tree *tree = &ending->stop.tree;
	int result = 0;

	ARRAY_FOREACH(member, members)
		if (strcmp(job->record.id, ending->job.record.id) == 0 &&
		    tree_find(tree, member->proc.pid) == NULL &&
		    tree_add(tree, &member->proc) == -1)
			result = -1;
	tree_free(members);
	return result;
}

/* Both guard processes died before the job was empty: kill what is left. */
static void
remains_kill(struct ending *ending)
{
	ending->stop.tree.reaper.pid = 0;
	if (abandoned_each(&(struct jobs){ 0 }, remains_take, ending) == -1)
		ending_fail(ending);
	else
		ladder_begin(ending, 0);
}

static struct proc *
guard_step(struct ending *ending)
{
	struct proc *guard = guard_look(ending);
	struct tree *tree = &ending->stop.tree;

	if (guard == NULL && ending->job.record.state == RECORD_EMPTY)
		finish(ending, SCOPE_JOB);
	else if (guard == NULL)
		remains_kill(ending);
	else if (clock_passed(ending->deadline) &&
	    ending->stage == ENDING_GUARD_EXITS) {
		guard_signal(&ending->job, SIGKILL);
		enter(ending, ENDING_GUARD_KILLED, STOP_PATIENCE);
	} else if (clock_passed(ending->deadline)) {
		/* The error of one more KILL says why it survives. */
		if (tree_add(tree, guard) == 0)
			tree_signal(tree, &tree->at[tree->count - 1], SIGKILL);
		ending_fail(ending);
	}
	return guard;
}

struct proc *
ending_step(struct ending *ending)
{
	static struct proc *(*const steps[])(struct ending *) = {
		[ENDING_NEW] = new_step,
		[ENDING_ASKED] = asked_step,
		[ENDING_LADDER] = ladder_step,
		[ENDING_GUARD_EXITS] = guard_step,
		[ENDING_GUARD_KILLED] = guard_step,
	};

	for (enum ending_stage stage; (stage = ending->stage) != ENDING_DONE;) {
		struct proc *awaited = steps[stage](ending);

		if (ending->stage == stage)
			return awaited;
	}
	return NULL;
}
