#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "ending.h"
#include "proc/handle.h"
#include "proc/inspect.h"

/* How many new members make a round of KILL big, and how many such to try. */
enum { BIG_ROUND = 10, BIG_ROUNDS_MAX = 10 };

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
		handle_send(&job->keeper, signo, nullptr);
	if (job->front.pid != 0)
		handle_send(&job->front, signo, nullptr);
}

/*
 * Returns a guard process that is still there, or null.  The record is read
 * last, so that it is final if both have gone.
 */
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
	return job->keeper.pid != 0 ? &job->keeper : nullptr;
}

/* The record stays open, so that its last state outlives the keeper. */
static struct proc *
new_step(struct ending *ending)
{
	const msec_t grace = ending->request.grace;
	struct job *job = &ending->job;
	struct record record = {};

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
	/* The keeper may add half, for a member that it signalled late. */
	enter(ending, ENDING_ASKED, stop_longest(grace));
	if (!asked &&
	    (ending->record_fd == -1 || record.state < RECORD_STOPPING))
		ladder_begin(ending, grace);
	return nullptr;
}

/* Is any member left, other than the guards above us and other insiders? */
static bool
has_members(const struct ending *ending)
{
	ARRAY_FOREACH(member, &ending->stop.tree)
		if (!insider_spares(ending->insider, &member->proc))
			return true;
	return false;
}

static bool
is_empty(struct ending *ending)
{
	return stop_trace(&ending->stop) == 0 && !has_members(ending);
}

/*
 * From inside, the keeper never sees its job empty, so we look ourselves.  Its
 * counts are final once it sleeps, for then it has reaped all that ended.
 */
static bool
only_we_remain(struct ending *ending)
{
	if (ending->job.keeper.pid == 0 || !is_empty(ending) ||
	    inspect_is_running(ending->job.keeper.pid))
		return false;
	guard_look(ending);
	return ending->job.keeper.pid != 0 && ending->job.keeper.state == 'S' &&
	    ending->job.record.state >= RECORD_STOPPING && is_empty(ending);
}

/* The keeper has not ended the job in time, so we send KILL as it would. */
static void
keeper_relieve(struct ending *ending)
{
	ladder_begin(ending, 0);
	if (ending->request.grace > 0)
		ending->stop.dump_time = STOP_DUMP_TIME;
}

static struct proc *
asked_step(struct ending *ending)
{
	if (ending->insider != nullptr && only_we_remain(ending)) {
		finish(ending, SCOPE_JOB);
		return nullptr;
	}
	struct proc *guard = guard_look(ending);
	const int state = ending->job.record.state;

	if (guard == nullptr || state == RECORD_EMPTY)
		enter(ending, ENDING_GUARD_EXITS, STOP_REACTION);
	else if (state == RECORD_FAILED || clock_passed(ending->deadline))
		keeper_relieve(ending);
	else if (state < RECORD_STOPPING && clock_passed(ending->answer_by))
		ladder_begin(ending, ending->request.grace);
	return ending->insider != nullptr ? nullptr : guard;
}

/* KILL that has just hit many new members deserves more patience. */
static void
ladder_climb(struct ending *ending)
{
	struct stop *stop = &ending->stop;
	const int before = stop->killed;

	stop_step(stop);
	if (stop->killed - before >= BIG_ROUND &&
	    ++ending->big_rounds < BIG_ROUNDS_MAX) {
		stop->phase = STOP_KILL;
		stop->deadline = clock_after(STOP_PATIENCE);
	}
}

/*
 * A member's last act may be to fork.  So the tree must be empty in two steps,
 * and in the search for orphans that the caller makes between them.
 */
static struct proc *
ladder_step(struct ending *ending)
{
	struct stop *stop = &ending->stop;
	struct tree *tree = &stop->tree;
	const bool was_empty = ending->seems_empty && !has_members(ending);

	if (ending->insider != nullptr && stop_trace(stop) == 0)
		ARRAY_FOREACH(member, tree)
			member->spared =
			    insider_spares(ending->insider, &member->proc);
	ladder_climb(ending);
	ending->seems_empty = is_empty(ending);

	const bool empty = was_empty && ending->seems_empty;

	if (empty && tree->reaper.pid != 0 && ending->insider == nullptr)
		enter(ending, ENDING_GUARD_EXITS, STOP_REACTION);
	else if (empty)
		finish(ending, SCOPE_TREE);
	else if (stop->phase == STOP_FAILED)
		ending_fail(ending);
	stop_hurry_if_denied(stop);
	return tree->count > 0 ? &tree->at[tree->count - 1].proc : nullptr;
}

void
ending_adopt(struct ending *ending)
{
	ending->stop.tree.reaper.pid = 0;
	ending->seems_empty = false;
	ladder_begin(ending, 0);
}

static struct proc *
guard_step(struct ending *ending)
{
	struct proc *guard = guard_look(ending);
	struct tree *tree = &ending->stop.tree;

	if (guard == nullptr && ending->job.record.state == RECORD_EMPTY)
		finish(ending, SCOPE_JOB);
	else if (guard == nullptr)
		ending->stage = ENDING_ABANDONED;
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

	for (enum ending_stage stage;
	    (stage = ending->stage) < ENDING_ABANDONED;) {
		struct proc *awaited = steps[stage](ending);

		if (ending->stage == stage)
			return awaited;
	}
	return nullptr;
}
