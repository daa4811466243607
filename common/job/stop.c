#include <sys/param.h>
#include <sys/wait.h>

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/retry.h"
#include "job/keeper.h"
#include "job/stop.h"

/* How long to chase a tree that keeps growing. */
#define CHASE SECOND

/* How long processes that we may not signal get to end by themselves. */
#define DENIED_TIME ((msec_t)500)
/* From one round of KILL to the next, and from the first to a sweep. */
#define ROUND_TIME ((msec_t)20)
#define QUICK_TIME ((msec_t)250)

static void
grace_check(struct stop *stop)
{
	if (stop->phase != STOP_GRACE || !clock_passed(stop->deadline))
		return;
	stop->phase = STOP_KILL;
	stop->deadline = clock_after(STOP_PATIENCE);
	stop->next_sweep = clock_after(QUICK_TIME);
	stop->fewest = SIZE_MAX;
}

void
stop_begin(struct stop *stop, int signo, msec_t grace)
{
	msec_t deadline = clock_after(signo == SIGKILL ? 0 : grace);

	if (stop->phase == STOP_IDLE) {
		stop->phase = STOP_GRACE;
		stop->signal = signo;
		stop->deadline = deadline;
	} else if (stop->phase == STOP_GRACE)
		stop->deadline = MIN(stop->deadline, deadline);
	grace_check(stop);
}

int
stop_trace(struct stop *stop)
{
	return RETRY((stop->trace ?: tree_trace)(&stop->tree));
}

/* One signal on its way to a whole tree. */
struct delivery {
	struct stop *stop;
	pid_t only;
	struct pidset fronts, inner; /* nested guards, and what they see to */
	int sent;
};

static void
members_list(struct stop *stop)
{
	if (stop->freeze != NULL)
		stop->freeze(&stop->tree);
	else
		stop_trace(stop);
}

/*
 * Parents are signalled first, or one might replace its child, or run on to its
 * next command.  Frozen members can do neither, and are signalled last,
 * children first: if a parent ended while its child was stopped, the kernel
 * would hang up their whole group.
 */
static void
deliver(struct delivery *delivery,
    void (*send)(struct delivery *, struct member *))
{
	struct tree *tree = &delivery->stop->tree;

	ARRAY_FOREACH(member, tree)
		if (!member->frozen && !member->spared)
			send(delivery, member);
	for (size_t i = tree->count; i > 0; i--)
		if (tree->at[i - 1].frozen)
			send(delivery, &tree->at[i - 1]);
}

/* A nested guard gets TERM, and its keeper sees to everything below it. */
static void
keepers_tell(struct delivery *delivery)
{
	struct tree *tree = &delivery->stop->tree;

	ARRAY_FOREACH(member, tree) {
		const struct proc *proc = &member->proc;

		if (pidset_has(&delivery->inner, proc->ppid))
			pidset_add(&delivery->inner, proc->pid);
		else if (keeper_id(proc) != NULL &&
		    (delivery->only == 0 || proc->ppid == delivery->only)) {
			pidset_add(&delivery->inner, proc->pid);
			pidset_add(&delivery->fronts, proc->ppid);
			tree_signal(tree, member, SIGTERM);
		}
	}
}

static void
signal_send(struct delivery *delivery, struct member *member)
{
	struct stop *stop = delivery->stop;
	const pid_t pid = member->proc.pid;
	const bool inner = pidset_has(&delivery->inner, pid);

	if (!inner && delivery->only != 0 && pid != delivery->only)
		return;
	if (!inner)
		tree_signal(&stop->tree, member,
		    pidset_has(&delivery->fronts, pid) ? SIGTERM :
							 stop->signal);
	else if (member->frozen)
		tree_signal(&stop->tree, member, 0);
	stop->signalled++;
}

void
stop_signal(struct stop *stop, pid_t only)
{
	struct delivery delivery = { .stop = stop, .only = only };

	if (stop->phase != STOP_GRACE)
		return;
	members_list(stop);
	keepers_tell(&delivery);
	deliver(&delivery, signal_send);
	pidset_free(&delivery.fronts);
	pidset_free(&delivery.inner);
}

static void
kill_send(struct delivery *delivery, struct member *member)
{
	if (member->killed && member->error == 0)
		return;
	tree_signal(&delivery->stop->tree, member, SIGKILL);
	member->killed = true;
	delivery->sent += member->error == 0;
}

static int
tree_kill(struct stop *stop)
{
	struct delivery delivery = { .stop = stop };

	members_list(stop);
	deliver(&delivery, kill_send);
	return delivery.sent;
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
	msec_t deadline = clock_after(CHASE);
	int total = 0, fresh;

	do
		total += fresh = tree_kill(stop);
	while (fresh > 0 && stop->tree.reaper.pid != 0 &&
	    !clock_passed(deadline));

	if (stop->phase == STOP_KILL && stop->tree.count < stop->fewest) {
		stop->fewest = stop->tree.count;
		stop->deadline = clock_after(STOP_PATIENCE);
	} else if (clock_passed(stop->deadline))
		stop->phase = STOP_FAILED;
	stop_hurry_if_denied(stop);
	return total;
}

/*
 * Our own children keep their pids until we reap them, so KILL needs no check,
 * and their orphans become ours for the next round.  Returns how many got it.
 */
static int
children_kill(const struct tree *tree)
{
	struct pids children = { 0 };
	struct pidset spared = { 0 };
	int killed = 0;

	ARRAY_FOREACH(member, tree)
		if (member->spared)
			pidset_add(&spared, member->proc.pid);
	if (tree->outsiders == NULL ||
	    tree_index(tree->outsiders, &spared) == 0)
		table_children_now(&tree->reaper, &children);
	ARRAY_FOREACH(pid, &children)
		if (!pidset_has(&spared, *pid)) {
			killpg(*pid, SIGKILL);
			killed += kill(*pid, SIGKILL) == 0;
		}
	pidset_free(&spared);
	free(children.at);
	return killed;
}

/* A reaper sweeps the whole tree only if the quick rounds do not soon end it.
 */
void
stop_step(struct stop *stop)
{
	grace_check(stop);
	if (stop->phase < STOP_KILL)
		return;
	if (stop->tree.reaper.pid != getpid())
		stop->killed += sweep(stop);
	else if (clock_passed(stop->next_round)) {
		stop->dying = children_kill(&stop->tree);
		if (clock_passed(stop->next_sweep)) {
			sweep(stop);
			stop->next_sweep = clock_after(ROUND_TIME);
		}
		stop->next_round = clock_after(ROUND_TIME);
	}
}

msec_t
stop_next(const struct stop *stop)
{
	if (stop->phase == STOP_IDLE)
		return NEVER;
	return stop->phase == STOP_GRACE ? stop->deadline : stop->next_round;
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
	tree_json(stop->phase == STOP_FAILED ? &stop->tree :
					       &(struct tree){ 0 },
	    stop->reason ?: survivor_reason, json, "survivors");
}
