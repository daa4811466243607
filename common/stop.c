#include <sys/param.h>

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "array.h"
#include "handle.h"
#include "record.h"
#include "retry.h"
#include "stop.h"
#include "stray.h"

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

/* A stopped process acts on no signal but KILL, so CONT follows the others. */
static void
member_send(const struct stop *stop, struct member *member, int signo)
{
	struct handle handle = { member->proc.pid, -1 };
	/* A pid is not recycled before its parent has reaped it. */
	bool child = has_reaper(stop) &&
	    member->proc.ppid == stop->tree.reaper.pid &&
	    stop->tree.reaper.pid == getpid();

	member->sent = signo;
	member->error = 0;
	if (!child && RETRY(handle_open(&handle, &member->proc)) == -1) {
		member->error = errno;
		return;
	}
	if (signo != 0 && handle_signal(&handle, signo) == -1)
		member->error = errno;
	if (signo != SIGKILL && signo != SIGSTOP)
		handle_signal(&handle, SIGCONT);
	handle_close(&handle);
}

/* A shell that saw its job stop would take the terminal from it. */
static void
shell_jobs_find(const struct tree *tree, struct pidset *groups)
{
	ARRAY_FOREACH(member, tree)
		if (member->proc.terminal &&
		    getpgid(member->proc.ppid) != member->proc.pgid)
			pidset_add(groups, member->proc.pgid);
}

/* Returns true if some member may still be running. */
static bool
members_freeze(struct stop *stop)
{
	struct pidset exempt = { 0 };
	bool moving = false;

	shell_jobs_find(&stop->tree, &exempt);
	ARRAY_FOREACH(member, &stop->tree) {
		if (member->sent == SIGSTOP)
			moving |=
			    member->error == 0 && member->proc.state == 'R';
		else if (member->sent != SIGKILL &&
		    !pidset_has(&exempt, member->proc.pgid)) {
			member_send(stop, member, SIGSTOP);
			moving = true;
		}
	}
	pidset_free(&exempt);
	return moving;
}

/*
 * With no reaper above it, a child forked between our look and our signal
 * would be lost.  So hold such a tree still until a look finds nothing new.
 */
static void
tree_fix(struct stop *stop)
{
	const msec_t deadline = clock_after(CHASE);

	if (!has_reaper(stop))
		members_freeze(stop);
	do
		stop_trace(stop);
	while (!has_reaper(stop) && members_freeze(stop) &&
	    !clock_passed(deadline));
}

/*
 * Parents go first, lest one replace a child or run on to its next command.
 * Then, in as many turns again, the frozen, children first: a group that is
 * orphaned with a member stopped is hung up, with any outsider in it.
 */
static struct member *
member_in_turn(const struct tree *tree, size_t turn)
{
	const bool frozen = turn >= tree->count;
	struct member *member =
	    &tree->at[frozen ? 2 * tree->count - 1 - turn : turn];

	return (member->sent == SIGSTOP) == frozen ? member : NULL;
}

/* A nested guard gets TERM, and its keeper sees to everything below it. */
static void
guards_tell(
    struct stop *stop, struct pidset *fronts, struct pidset *inner, pid_t only)
{
	ARRAY_FOREACH(member, &stop->tree) {
		const struct proc *proc = &member->proc;

		if (pidset_has(inner, proc->ppid)) {
			pidset_add(inner, proc->pid);
			if (member->sent == SIGSTOP)
				member_send(stop, member, 0);
		} else if (record_keeper_id(proc->name) != NULL &&
		    (only == 0 || proc->ppid == only)) {
			pidset_add(inner, proc->pid);
			pidset_add(fronts, proc->ppid);
			member_send(stop, member, SIGTERM);
		} else
			continue;
		stop->signalled++;
	}
}

void
stop_signal(struct stop *stop, pid_t only)
{
	struct pidset fronts = { 0 }, inner = { 0 };

	if (stop->phase != STOP_GRACE)
		return;
	tree_fix(stop);
	guards_tell(stop, &fronts, &inner, only);
	for (size_t turn = 0; turn < 2 * stop->tree.count; turn++) {
		struct member *member = member_in_turn(&stop->tree, turn);

		if (member == NULL || pidset_has(&inner, member->proc.pid) ||
		    (only != 0 && member->proc.pid != only))
			continue;
		member_send(stop, member,
		    pidset_has(&fronts, member->proc.pid) ? SIGTERM :
							    stop->signal);
		stop->signalled++;
	}
	pidset_free(&fronts);
	pidset_free(&inner);
}

static int
tree_kill(struct stop *stop)
{
	int fresh = 0;

	tree_fix(stop);
	for (size_t turn = 0; turn < 2 * stop->tree.count; turn++) {
		struct member *member = member_in_turn(&stop->tree, turn);

		if (member == NULL ||
		    (member->sent == SIGKILL && member->error == 0))
			continue;
		member_send(stop, member, SIGKILL);
		fresh += member->error == 0;
	}
	return fresh;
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
