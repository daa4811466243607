#include <sys/param.h>

#include <fnmatch.h>
#include <string.h>

#include "base/array.h"
#include "base/retry.h"
#include "children.h"
#include "leftovers.h"

static constexpr msec_t LOOK_INTERVAL = 100;

/* However short --linger is, readers get this long once the rest are gone. */
static constexpr msec_t LEAST_DRAIN = 500;

/* The kernel cuts a process's name to this length. */
enum { NAME_LENGTH = 15 };

enum keep { KEEP_READERS, KEEP_OPEN_READERS, KEEP_NO_READERS };

/*
 * Nothing tells us of a suspension, so we look often while a clock runs that it
 * would stop.
 */
static void
look_plan(struct leftovers *left)
{
	left->last_look = clock_now();
	left->next_look = left->last_look + LOOK_INTERVAL;
	if (left->linger_until == left->limit && !left->sparing)
		left->next_look = MAX(left->next_look, left->limit);
	if (left->linger_until > left->last_look)
		left->next_look = MIN(left->next_look, left->linger_until);
}

void
leftovers_begin(struct leftovers *left, msec_t limit, bool may_spare)
{
	const msec_t linger = clock_after(left->opt->linger);
	const msec_t drain = clock_after(left->opt->drain);

	left->linger_until = MIN(linger, limit);
	left->drain_until = MIN(drain, limit);
	left->sparing = may_spare && left->opt->spare[0] != nullptr;
	left->limit = limit;
	left->last_look = clock_now();
	left->next_look = 0;
}

static bool
name_is_spared(const struct options *opt, const char *name)
{
	for (const char *const *pattern = opt->spare; *pattern != nullptr;
	    pattern++)
		if (fnmatch(*pattern, name, 0) == 0 ||
		    (strlen(name) == NAME_LENGTH &&
			strncmp(*pattern, name, NAME_LENGTH) == 0))
			return true;
	return false;
}

/* Moves the members in the set, but for guests, from the tree to a part. */
static void
members_move(struct leftovers *left, struct tree *tree, struct pidset *set,
    struct tree *part)
{
	size_t staying = 0;

	part->count = 0;
	ARRAY_FOREACH(member, tree)
		if (!pidset_has(set, member->proc.pid) || member->spared ||
		    tree_add(&left->kept, &member->proc) == -1 ||
		    tree_add(part, &member->proc) == -1)
			tree->at[staying++] = *member;
	tree->count = staying;
	pidset_free(set);
}

static void
members_trace(struct leftovers *left, struct tree *tree)
{
	left->kept.count = 0;
	tree->outsiders = nullptr;
	RETRY(tree_trace(tree));
}

static void
members_sort(struct leftovers *left, struct tree *tree, enum keep keep)
{
	struct pidset spared = {}, readers = {};

	members_trace(left, tree);
	ARRAY_FOREACH(member, tree)
		if (pidset_has(&spared, member->proc.ppid) ||
		    (left->sparing &&
			name_is_spared(left->opt, member->proc.name)))
			pidset_add(&spared, member->proc.pid);
	members_move(left, tree, &spared, &left->spared);
	if (keep != KEEP_NO_READERS)
		readers_find(tree, left->own_input, keep == KEEP_OPEN_READERS,
		    &readers);
	members_move(left, tree, &readers, &left->readers);
	if (left->kept.count > 0)
		tree->outsiders = &left->kept;
}

/*
 * An idle reader whose input has ended will do no more, but it may be holding
 * another's input open.  So such readers go first, if there are any.
 */
static void
idle_readers_drop(struct leftovers *left, struct tree *tree)
{
	const size_t before = left->readers.count;

	members_sort(left, tree, KEEP_OPEN_READERS);
	if (left->readers.count >= before)
		members_sort(left, tree, KEEP_NO_READERS);
}

static void
readers_judge(struct leftovers *left, struct tree *tree)
{
	const enum activity activity =
	    readers_activity(&left->readers, left->own_input, &left->work);

	if (!left->readers_turn || left->readers.count == 0)
		return;
	if (clock_passed(left->drain_until)) {
		left->cut_short |= activity == ACTIVITY_BUSY;
		members_sort(left, tree, KEEP_NO_READERS);
	} else if (activity == ACTIVITY_IDLE && clock_passed(left->idle_until))
		idle_readers_drop(left, tree);
}

bool
leftovers_look(struct leftovers *left, struct tree *tree)
{
	const bool first = left->next_look == 0;

	look_plan(left);

	const bool lingering = left->last_look < left->linger_until;

	if (first || !lingering || left->sparing)
		members_sort(left, tree, KEEP_READERS);
	if (lingering) {
		if (first)
			readers_note(&left->readers, left->own_input,
			    &left->work);
		return false;
	}
	readers_judge(left, tree);
	if (left->kept.count == 0 || !children_all_in(&left->kept))
		return true;
	if (!left->readers_turn)
		leftovers_resume(left);
	return false;
}

void
leftovers_resume(struct leftovers *left)
{
	const msec_t least = clock_after(LEAST_DRAIN);

	if (!left->readers_turn)
		left->drain_until = MAX(left->drain_until, least);
	left->readers_turn = true;
	left->idle_until = clock_after(READER_PAUSE);
	look_plan(left);
}

void
leftovers_pause(struct leftovers *left)
{
	msec_t *const clocks[] = { &left->linger_until, &left->drain_until,
		&left->idle_until };
	const msec_t paused = clock_now() - left->last_look;

	for (size_t i = 0; i < LENGTH(clocks); i++)
		if (*clocks[i] >= left->last_look && *clocks[i] < left->limit)
			*clocks[i] = MIN(*clocks[i] + paused, left->limit);
	look_plan(left);
}

void
leftovers_give_up(struct leftovers *left, struct tree *tree)
{
	left->sparing = false;
	members_sort(left, tree, KEEP_READERS);
	left->cut_short |= readers_activity(&left->readers, left->own_input,
			       &left->work) == ACTIVITY_BUSY;
	left->readers.count = 0;
	members_trace(left, tree);
}
