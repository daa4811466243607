#include <sys/param.h>
#include <sys/wait.h>

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/retry.h"
#include "job/stop.h"
#include "proc/inspect.h"

/*
 * How long to chase a tree that keeps growing, and at least how many times: a
 * fork bomb can starve us so that one pass takes all of that time.
 */
static constexpr msec_t CHASE = SECOND;
enum { CHASE_PASSES = 16 };
/* How long processes that we may not signal get to end by themselves. */
static constexpr msec_t DENIED_TIME = 500;
/* From one round of KILL to the next, and from the first to a sweep. */
static constexpr msec_t ROUND_TIME = 20;
static constexpr msec_t QUICK_TIME = 250;
/* The longest pause between two looks, and the longest wait for a wrapper. */
static constexpr msec_t PAUSE_MAX = 100;
static constexpr msec_t WRAPPER_MAX = 60 * SECOND;

static void
grace_check(struct stop *stop)
{
	if (stop->phase != STOP_GRACE || !clock_passed(stop->deadline))
		return;
	stop->phase = STOP_KILL;
	stop->kills_began = stop->next_round = clock_now();
	stop->deadline = clock_after(STOP_PATIENCE);
	stop->next_sweep = clock_after(QUICK_TIME);
	stop->fewest = SIZE_MAX;
}

/* Wrappers get half of what is left of the grace period. */
static msec_t
halfway(const struct stop *stop)
{
	const msec_t now = clock_now();

	return now + MIN((stop->deadline - now) / 2, WRAPPER_MAX);
}

void
stop_begin(struct stop *stop, int signo, msec_t grace)
{
	if (signo == SIGKILL)
		grace = 0;
	if (stop->phase == STOP_IDLE) {
		stop->phase = STOP_GRACE;
		stop->delivery.signal = signo;
		stop->deadline = stop->next_round = NEVER;
		stop->dump_time = STOP_DUMP_TIME;
	}
	if (stop->phase == STOP_GRACE) {
		if (clock_after(grace) < stop->deadline)
			stop->extension = 0;
		stop->deadline = MIN(stop->deadline, clock_after(grace));
		stop->wrappers_until = MIN(stop->wrappers_until, halfway(stop));
	}
	if (grace == 0)
		stop->dump_time = 0;
	grace_check(stop);
}

msec_t
stop_longest(msec_t grace)
{
	return grace == NEVER ?
	    NEVER :
	    grace + MIN(grace / 2, WRAPPER_MAX) + STOP_REACTION;
}

int
stop_trace(struct stop *stop)
{
	if (stop->table == nullptr)
		return RETRY(tree_trace(&stop->tree));
	tree_prune(&stop->tree);
	return RETRY(tree_grow(&stop->tree, stop->table));
}

/* Looks come often at first, but never take much of the time. */
static void
delivery_step(struct stop *stop)
{
	const msec_t began = clock_now();
	const bool overdue = clock_passed(stop->wrappers_until);

	stop_trace(stop);
	if (deliver(&stop->delivery, &stop->tree, overdue, &stop->signalled))
		stop->next_round =
		    clock_after(MAX(stop->pause, 2 * (clock_now() - began)));
	else
		stop->next_round = NEVER;
	stop->pause = MIN(2 * stop->pause, PAUSE_MAX);
	if (stop->delivery.late && stop->deadline != NEVER) {
		stop->deadline += stop->extension;
		stop->extension = 0;
	}
	if (overdue)
		stop->wrappers_until = halfway(stop);
}

void
stop_signal(struct stop *stop, pid_t only)
{
	if (stop->phase != STOP_GRACE)
		return;
	stop->delivery =
	    (struct delivery){ .signal = stop->delivery.signal, .only = only };
	stop->wrappers_until = halfway(stop);
	stop->extension = stop->wrappers_until - clock_now();
	stop->pause = 2;
	delivery_step(stop);
}

/* Sends KILL to each member but these.  Returns how many got it anew. */
static int
members_kill(struct tree *tree, const struct pidset *except)
{
	int sent = 0;

	ARRAY_FOREACH(member, tree) {
		if (member->spared || (member->killed && member->error == 0) ||
		    pidset_has(except, member->proc.pid))
			continue;
		tree_signal(tree, member, SIGKILL);
		member->killed = true;
		sent += member->error == 0;
	}
	return sent;
}

/*
 * If a member is writing a core dump, returns true, and kills all but those
 * writers and their ancestors, whose end could cut a dump short.
 */
static bool
dumps_await(struct stop *stop, int *sent)
{
	struct tree *tree = &stop->tree;
	struct pidset needed = {};
	bool found = false;

	if (clock_passed(stop->kills_began + stop->dump_time))
		return false;
	stop_trace(stop);
	for (size_t i = tree->count; i > 0; i--) {
		const struct proc *proc = &tree->at[i - 1].proc;

		if (pidset_has(&needed, proc->pid) ||
		    inspect_is_dumping(proc)) {
			pidset_add(&needed, proc->pid);
			pidset_add(&needed, proc->ppid);
			found = true;
		}
	}
	if (found)
		*sent += members_kill(tree, &needed);
	else
		stop->dump_time = 0;
	pidset_free(&needed);
	return found;
}

void
stop_hurry_if_denied(struct stop *stop)
{
	ARRAY_FOREACH(member, &stop->tree)
		if (member->error != EPERM && member->error != EACCES)
			return;
	if (stop->tree.count > 0)
		stop->deadline = MIN(stop->deadline, clock_after(DENIED_TIME));
}

/* The dead stay unreaped meanwhile, so a fork bomb cannot reuse their slots. */
static int
sweep(struct stop *stop)
{
	static const struct pidset none;
	const msec_t deadline = clock_after(CHASE);
	int total = 0, passes = 0, fresh;

	do {
		stop_trace(stop);
		total += fresh = members_kill(&stop->tree, &none);
	} while (fresh > 0 && stop->tree.reaper.pid != 0 &&
	    (++passes < CHASE_PASSES || !clock_passed(deadline)));

	if (stop->phase == STOP_KILL && stop->tree.count < stop->fewest) {
		stop->fewest = stop->tree.count;
		stop->deadline = clock_after(STOP_PATIENCE);
	} else if (clock_passed(stop->deadline))
		stop->phase = STOP_FAILED;
	stop_hurry_if_denied(stop);
	return total;
}

/* Lists the reaper's children, but for outsiders and spared members. */
static void
children_list(const struct tree *tree, struct pids *children)
{
	struct pidset spared = {};
	size_t kept = 0;

	children->count = 0;
	ARRAY_FOREACH(member, tree)
		if (member->spared)
			pidset_add(&spared, member->proc.pid);
	if (tree->outsiders == nullptr ||
	    tree_index(tree->outsiders, &spared) == 0)
		table_children_now(&tree->reaper, children);
	ARRAY_FOREACH(pid, children)
		if (!pidset_has(&spared, *pid))
			children->at[kept++] = *pid;
	children->count = kept;
	pidset_free(&spared);
}

/*
 * Our own children keep their pids until we reap them, so KILL needs no check,
 * and their orphans become ours for the next round.  Returns how many got it.
 */
static int
children_kill(const struct tree *tree)
{
	struct pids children = {};
	int killed = 0;

	children_list(tree, &children);
	ARRAY_FOREACH(pid, &children) {
		if (tree->outsiders == nullptr) /* they may share its group */
			killpg(*pid, SIGKILL);
		killed += kill(*pid, SIGKILL) == 0;
	}
	free(children.at);
	return killed;
}

/* A child that died after the first list may have left us an orphan. */
static bool
children_are_zombies(const struct tree *tree)
{
	struct pids children = {};
	struct proc proc;
	size_t dead = 0;

	children_list(tree, &children);
	ARRAY_FOREACH(pid, &children)
		dead += proc_read(*pid, &proc) == -1;
	children_list(tree, &children);
	free(children.at);
	return dead > 0 && dead == children.count;
}

/*
 * A reaper sweeps the tree only if earlier rounds were slow to end it.  That
 * this round takes long means only that there are many children.
 */
static void
round_run(struct stop *stop)
{
	const bool slow = clock_passed(stop->next_sweep);

	stop->dying = children_kill(&stop->tree);
	if (!slow)
		return;
	sweep(stop);
	stop->only_zombies =
	    stop->tree.count == 0 && children_are_zombies(&stop->tree);
	stop->next_sweep = clock_after(ROUND_TIME);
}

void
stop_step(struct stop *stop)
{
	const bool reaper = stop->tree.reaper.pid == getpid();
	int sent = 0;

	grace_check(stop);
	if (stop->phase == STOP_GRACE && clock_passed(stop->next_round))
		delivery_step(stop);
	if (stop->phase < STOP_KILL ||
	    (reaper && !clock_passed(stop->next_round)))
		return;
	if (dumps_await(stop, &sent))
		stop->deadline = clock_after(STOP_PATIENCE);
	else if (reaper)
		round_run(stop);
	else
		sent = sweep(stop);
	stop->next_round = clock_after(ROUND_TIME);
	if (!reaper) /* which counts them as it reaps */
		stop->killed += sent;
}

msec_t
stop_next(const struct stop *stop)
{
	if (stop->phase == STOP_GRACE)
		return MIN(stop->deadline, stop->next_round);
	return stop->phase == STOP_IDLE ? NEVER : stop->next_round;
}

void
stop_reaped(struct stop *stop, int status)
{
	if (stop->phase < STOP_KILL)
		return;
	stop->killed += WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
	stop->next_round = --stop->dying > 0 ? clock_after(ROUND_TIME) : 0;
}

int
stop_count(const struct stop *stop)
{
	int left = stop->phase == STOP_FAILED ? (int)stop->tree.count : 0;

	return MAX(stop->signalled - stop->killed - left, 0);
}

static const char *
survivor_reason(const struct member *survivor)
{
	if (survivor->error == EPERM)
		return "not permitted";
	if (survivor->proc.state == PROC_UNKNOWN)
		return "cannot be read";
	return "stuck in the kernel";
}

const char *
stop_describe(const struct stop *stop, char *text, size_t size)
{
	if (stop->tree.count == 0)
		return "what /proc does not show; try as root";
	return tree_describe(&stop->tree, stop->reason ?: survivor_reason, text,
	    size);
}

void
stop_json(const struct stop *stop, struct json *json)
{
	json_number(json, "stopped", stop_count(stop));
	json_number(json, "killed", stop->killed);
	tree_json(stop->phase == STOP_FAILED ? &stop->tree : &(struct tree){},
	    stop->reason ?: survivor_reason, json, "survivors");
}
