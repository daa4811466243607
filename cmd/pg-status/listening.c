#include <sys/param.h>

#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "listening.h"
#include "need.h"
#include "select/port_or_socket.h"

/* A process, and enough of its listeners to tell who has the same ones. */
struct holder {
	struct proc proc;
	ino_t sum; /* of their inodes */
	ino_t lowest;
};

struct holders {
	struct holder *at;
	size_t count;
};

static void
holders_read(struct holders *holders, const struct listeners *held)
{
	for (size_t i = 0; i < held->count;) {
		const pid_t pid = held->at[i].pid;
		struct holder holder = { .lowest = held->at[i].inode };

		for (; i < held->count && held->at[i].pid == pid; i++) {
			holder.sum += held->at[i].inode;
			holder.lowest = MIN(holder.lowest, held->at[i].inode);
		}
		if (pid != getpid() && proc_read(pid, &holder.proc) == 0)
			need(ARRAY_PUSH(holders, holder) == 0);
	}
}

static int
sockets_compare(const struct holder *a, const struct holder *b)
{
	if (a->lowest != b->lowest)
		return a->lowest < b->lowest ? -1 : 1;
	return (a->sum > b->sum) - (a->sum < b->sum);
}

static int
holder_compare(const void *left, const void *right)
{
	const struct holder *a = left, *b = right;

	return sockets_compare(a, b) ?: proc_compare(&a->proc, &b->proc);
}

static int
target_compare(const void *a, const void *b)
{
	return proc_compare(target_head(a), target_head(b));
}

static void
holders_add(struct targets *targets, const struct listeners *held)
{
	struct holders holders = {};

	holders_read(&holders, held);
	if (holders.count == 0)
		return;
	qsort(holders.at, holders.count, sizeof(*holders.at), holder_compare);
	ARRAY_FOREACH(holder, &holders) {
		const struct target first = { .kind = TARGET_TREE,
			.pid = holder->proc.pid,
			.traced = true };

		if (holder == holders.at ||
		    sockets_compare(holder - 1, holder) != 0)
			need(ARRAY_PUSH(targets, first) == 0);

		struct tree *members = &targets->at[targets->count - 1].members;

		need(tree_add(members, &holder->proc) == 0);
	}
	qsort(targets->at, targets->count, sizeof(*targets->at),
	    target_compare);
	free(holders.at);
}

/* A listener of our namespace is shown even if we may not see its holder. */
static void
hidden_add(struct targets *targets, const struct listeners *known)
{
	ARRAY_FOREACH(listener, known) {
		struct target hidden = { .kind = TARGET_HIDDEN };

		if (listener->pid == 0 && listener->namespace == 0)
			need(ARRAY_PUSH(&hidden.sockets, *listener) == 0 &&
			    ARRAY_PUSH(targets, hidden) == 0);
	}
}

static int
listening_apply(struct search *search, const struct criterion *anywhere)
{
	struct selection *selection = search->selection;
	struct holdings all = {};

	if (search->narrowing)
		return place_apply(search, anywhere);
	need(holdings_read(&all, nullptr, 0, true) == 0);
	holders_add(&selection->targets, &all.held);
	hidden_add(&selection->targets, &all.known);
	holdings_free(&all);
	if (selection_is_unexplained(selection))
		selection_fail(selection, EXIT_NO_MATCH,
		    "nothing listens on any socket");
	return 0;
}

const struct selector listening = { .option.name = "listening",
	.apply = listening_apply };
