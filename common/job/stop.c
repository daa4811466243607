#include <sys/param.h>

#include <errno.h>
#include <signal.h>

#include "base/array.h"
#include "base/retry.h"
#include "../cmd/pg-destroy/freeze.h"
#include "job/record.h"
#include "job/stop.h"
#include "../cmd/pg-destroy/orphans.h"

/* How long to chase a tree that keeps growing. */
#define CHASE SECOND

/* How long processes that we may not signal get to end by themselves. */
#define FORLORN ((msec_t)500)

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
	stop_tick(stop);
}

void
stop_tick(struct stop *stop)
{
	if (stop->phase != STOP_GRACE || !clock_passed(stop->deadline))
		return;
	stop->phase = STOP_KILL;
	stop->deadline = clock_after(STOP_PATIENCE);
	stop->fewest = SIZE_MAX;
}

static bool
has_reaper(const struct stop *stop)
{
	return stop->tree.reaper.pid != 0;
}

int
stop_trace(struct stop *stop)
{
	struct tree *tree = &stop->tree;

	return RETRY(has_reaper(stop) ? tree_trace(tree) : stray_trace(tree));
}

/* One signal on its way to a whole tree. */
struct volley {
	struct stop *stop;
	pid_t only;
	struct pidset fronts, inner; /* nested guards, and what they see to */
	int sent;
};

static void
tree_fix(struct stop *stop)
{
	if (has_reaper(stop))
		stop_trace(stop);
	else
		freeze_tree(&stop->tree);
}

/*
 * Parents go first, lest one replace a child or run on to its next command.
 * The frozen cannot, and go last, children first: a group that is orphaned with
 * a member stopped is hung up, with any outsider in it.
 */
static void
volley_fire(struct volley *volley,
    void (*send)(struct volley *, struct member *))
{
	struct tree *tree = &volley->stop->tree;

	ARRAY_FOREACH(member, tree)
		if (!member->frozen && !member->spared)
			send(volley, member);
	for (size_t i = tree->count; i > 0; i--)
		if (tree->at[i - 1].frozen)
			send(volley, &tree->at[i - 1]);
}

/* A nested guard gets TERM, and its keeper sees to everything below it. */
static void
keepers_tell(struct volley *volley)
{
	struct tree *tree = &volley->stop->tree;

	ARRAY_FOREACH(member, tree) {
		const struct proc *proc = &member->proc;

		if (pidset_has(&volley->inner, proc->ppid))
			pidset_add(&volley->inner, proc->pid);
		else if (record_keeper_id(proc->name) != NULL &&
		    (volley->only == 0 || proc->ppid == volley->only)) {
			pidset_add(&volley->inner, proc->pid);
			pidset_add(&volley->fronts, proc->ppid);
			tree_signal(tree, member, SIGTERM);
		}
	}
}

static void
signal_send(struct volley *volley, struct member *member)
{
	struct stop *stop = volley->stop;
	const pid_t pid = member->proc.pid;
	const bool inner = pidset_has(&volley->inner, pid);

	if (!inner && volley->only != 0 && pid != volley->only)
		return;
	if (!inner)
		tree_signal(&stop->tree, member,
		    pidset_has(&volley->fronts, pid) ? SIGTERM : stop->signal);
	else if (member->frozen)
		tree_signal(&stop->tree, member, 0);
	stop->signalled++;
}

void
stop_signal(struct stop *stop, pid_t only)
{
	struct volley volley = { .stop = stop, .only = only };

	if (stop->phase != STOP_GRACE)
		return;
	tree_fix(stop);
	keepers_tell(&volley);
	volley_fire(&volley, signal_send);
	pidset_free(&volley.fronts);
	pidset_free(&volley.inner);
}

static void
kill_send(struct volley *volley, struct member *member)
{
	if (member->killed && member->error == 0)
		return;
	tree_signal(&volley->stop->tree, member, SIGKILL);
	member->killed = true;
	volley->sent += member->error == 0;
}

static int
tree_kill(struct stop *stop)
{
	struct volley volley = { .stop = stop };

	tree_fix(stop);
	volley_fire(&volley, kill_send);
	return volley.sent;
}

void
stop_doubt(struct stop *stop)
{
	ARRAY_FOREACH(member, &stop->tree)
		if (member->error != EPERM && member->error != EACCES)
			return;
	if (stop->tree.count > 0)
		stop->deadline = MIN(stop->deadline, clock_after(FORLORN));
}

/* The dead stay unreaped meanwhile, so a fork bomb cannot reuse their slots. */
int
stop_sweep(struct stop *stop)
{
	msec_t deadline = clock_after(CHASE);
	int total = 0, fresh;

	do
		total += fresh = tree_kill(stop);
	while (fresh > 0 && has_reaper(stop) && !clock_passed(deadline));

	if (stop->phase == STOP_KILL && stop->tree.count < stop->fewest) {
		stop->fewest = stop->tree.count;
		stop->deadline = clock_after(STOP_PATIENCE);
	} else if (clock_passed(stop->deadline))
		stop->phase = STOP_FAILED;
	stop_doubt(stop);
	return total;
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
	if (survivor->error == EADDRINUSE)
		return "holds the port";
	if (survivor->proc.state == PROC_UNKNOWN)
		return "cannot be read";
	return "stuck in the kernel";
}

const char *
stop_describe(const struct stop *stop, char *text, size_t size)
{
	if (stop->tree.count == 0)
		return "what /proc does not show; try as root";
	return tree_describe(&stop->tree, survivor_reason, text, size);
}

void
stop_json(const struct stop *stop, struct json *json)
{
	static const struct tree none;

	json_number(json, "stopped", stop_count(stop));
	json_number(json, "killed", stop->killed);
	tree_json(stop->phase == STOP_FAILED ? &stop->tree : &none,
	    survivor_reason, json, "survivors");
}
