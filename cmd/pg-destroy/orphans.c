#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/retry.h"
#include "mark.h"
#include "orphans.h"
#include "proc/inspect.h"

/* How long marking may hold up the signals. */
static constexpr msec_t MARK_TIME = 500;

/* A process that has run for this long has finished any fork of before. */
enum { FORK_TICKS = 2 };

/* The member that a mark stands for. */
struct origin {
	mark_t mark;
	struct ending *ending;
};

struct search {
	struct orphans *orphans;
	struct pidset members;
	bool set_is_held; /* some process is still in the group or session */
};

static int
origin_compare(const void *left, const void *right)
{
	const struct origin *a = left, *b = right;

	return (a->mark > b->mark) - (a->mark < b->mark);
}

static const struct origin *
origin_find(const struct orphans *orphans, mark_t mark)
{
	if (orphans->origins.sorted == 0)
		return nullptr;
	return bsearch(&(struct origin){ .mark = mark }, orphans->origins.at,
	    orphans->origins.sorted, sizeof(struct origin), origin_compare);
}

static void
origins_sort(struct orphans *orphans)
{
	if (orphans->origins.sorted < orphans->origins.count)
		qsort(orphans->origins.at, orphans->origins.count,
		    sizeof(struct origin), origin_compare);
	orphans->origins.sorted = orphans->origins.count;
}

/* Marks the members that have inherited no mark, and adds them to marked. */
static int
members_mark(struct orphans *orphans, struct ending *ending,
    struct tree *marked)
{
	ARRAY_FOREACH(member, &ending->stop.tree) {
		struct proc *proc = &member->proc;
		const struct origin origin = { mark_of(proc), ending };

		if (origin_find(orphans, origin.mark) != nullptr)
			continue;
		if (ARRAY_PUSH(&orphans->origins, origin) == -1)
			return -1;
		if (origin_find(orphans, mark_read(proc->pid)) == nullptr &&
		    mark_write(proc) == 0 && tree_add(marked, proc) == -1)
			return -1;
	}
	return 0;
}

/* With one thread, the state that we have already read says enough. */
static bool
may_be_forking(const struct proc *proc)
{
	return proc->state == 'R' || proc->state == 'D' ||
	    (proc->threads > 1 && inspect_is_running(proc->pid));
}

/* A fork copies the limits first, so one that is under way yields no mark. */
static void
forks_await(const struct tree *marked, msec_t deadline)
{
	ARRAY_FOREACH(member, marked) {
		struct proc now = member->proc;

		while (now.cpu < member->proc.cpu + FORK_TICKS &&
		    may_be_forking(&now) && !clock_passed(deadline)) {
			clock_sleep(clock_after(1));
			if (proc_refresh(&now) == -1)
				break;
		}
	}
}

/* What was forked before its parent's mark is found as a child, in turn. */
static int
trees_mark(struct orphans *orphans)
{
	const msec_t deadline = clock_after(MARK_TIME);
	struct tree marked = {};
	int result = 0;

	do {
		table_free(&orphans->table);
		ARRAY_FOREACH(ending, orphans)
			if (marked.count > 0)
				tree_grow(&(*ending)->stop.tree,
				    &orphans->table);
		marked.count = 0;
		ARRAY_FOREACH(ending, orphans)
			if (members_mark(orphans, *ending, &marked) == -1)
				result = -1;
		origins_sort(orphans);
		forks_await(&marked, deadline);
	} while (marked.count > 0 && !clock_passed(deadline));
	tree_free(&marked);
	return result;
}

/* Returns the tree that claims this process, or null. */
static struct ending *
claim_find(struct search *search, pid_t pid)
{
	const struct orphans *orphans = search->orphans;
	const bool in_set = orphans->set.ending != nullptr &&
	    orphans->set.id_of(pid) == orphans->set.id;

	search->set_is_held |= in_set;
	if (pidset_has(&search->members, pid))
		return nullptr;

	const struct origin *origin = origin_find(orphans, mark_read(pid));

	if (origin != nullptr)
		return origin->ending;
	return in_set ? orphans->set.ending : nullptr;
}

/* The claim is checked again, in case the pid was recycled before the read. */
static int
process_visit(pid_t pid, void *context)
{
	struct search *search = context;
	struct proc orphan;
	struct ending *ending = claim_find(search, pid);

	if (ending == nullptr || proc_read(pid, &orphan) == -1 ||
	    (claim_find(search, pid) != ending && proc_refresh(&orphan) == 0))
		return 0;
	if (pidset_add(&search->members, pid) == -1)
		return -1;
	return tree_add(&ending->stop.tree, &orphan);
}

/*
 * The id of a group or session is not given out again while anything is in it.
 * But we were not looking just now: has it a new leader, or were we suspended?
 */
static bool
set_is_the_same(const struct orphans *orphans)
{
	const struct proc then = { .start = orphans->set.seen };
	struct proc leader;

	return proc_age(&then) < STOP_REACTION &&
	    (proc_read(orphans->set.id, &leader) == -1 ||
		leader.state == PROC_UNKNOWN || leader.start <= then.start);
}

static int
table_search(struct orphans *orphans)
{
	struct search search = { .orphans = orphans };
	int result = pidset_add(&search.members, getpid());

	if (orphans->set.ending != nullptr && !set_is_the_same(orphans))
		orphans->set.ending = nullptr;
	orphans->set.seen = proc_now();
	ARRAY_FOREACH(ending, orphans)
		if (result == 0)
			result =
			    tree_index(&(*ending)->stop.tree, &search.members);
	if (result == 0)
		result = table_each(process_visit, &search);
	if (result == 0 && !search.set_is_held)
		orphans->set.ending = nullptr;
	pidset_free(&search.members);
	return result;
}

int
orphans_find(struct orphans *orphans)
{
	bool wanted = false;

	/* Before the first signal, no member has been made an orphan. */
	ARRAY_FOREACH(ending, orphans)
		wanted |= (*ending)->stage == ENDING_LADDER;
	if (RETRY(trees_mark(orphans)) == -1)
		return -1;
	return wanted || orphans->set.ending != nullptr ?
	    RETRY(table_search(orphans)) :
	    0;
}

int
orphans_watch(struct orphans *orphans, const struct target *target,
    struct ending *ending)
{
	if (target->kind == TARGET_GROUP || target->kind == TARGET_SESSION) {
		orphans->set.ending = ending;
		orphans->set.id_of =
		    target->kind == TARGET_GROUP ? getpgid : getsid;
		orphans->set.id = target->pid;
		orphans->set.seen = proc_now();
	}
	ending->stop.table = &orphans->table;
	return ARRAY_PUSH(orphans, ending);
}

void
orphans_free(struct orphans *orphans)
{
	ARRAY_FOREACH(ending, orphans)
		(*ending)->stop.table = nullptr;
	free(orphans->origins.at);
	table_free(&orphans->table);
	free(orphans->at);
}
