/*
 * Three kinds of member are not signalled at once.
 *
 * Those below a nested guard are left to its keeper, which gets TERM.
 *
 * npm, sudo, tini and nginx's master pass the signal on.  So a member that
 * handles it, and whose parent handles it too and is no shell, is left to that
 * wrapper until the wrapper ends or has had its time.  So is a whole process
 * group, to a wrapper that is known to signal all of it.
 *
 * What a handler starts in order to clean up is never signalled.  Any other
 * process that turns up in a later look was forked behind the first one.
 */
#include <signal.h>
#include <string.h>

#include "base/array.h"
#include "job/deliver.h"
#include "job/keeper.h"
#include "job/wrapper.h"
#include "proc/inspect.h"

struct look {
	struct delivery *delivery;
	struct pidset parents, wrappers;
	struct pidset known;	       /* the wrappers that never fail */
	struct pidset reached;	       /* the groups that those will signal */
	struct pidset guards, guarded; /* nested ones, and what is below them */
	struct pidset signalled, waiting; /* before this look */
	struct pidset due, lasting;	  /* to be signalled; or to live on */
	bool overdue;
	int count;
};

/* Do its masks say that it does not simply die of this signal? */
static bool
survives(const struct proc *proc, int signo)
{
	return signo > 31 ||
	    ((proc->caught | proc->blocked | proc->ignored) &
		SIGNAL_BIT(signo)) != 0;
}

static void
member_note(struct look *look, const struct member *member)
{
	const struct proc *proc = &member->proc;

	pidset_add(&look->parents, proc->ppid);
	if (member->signalled) {
		pidset_add(&look->signalled, proc->pid);
		look->delivery->survived |=
		    survives(proc, look->delivery->signal);
	} else if (member->wrapper != 0)
		pidset_add(&look->waiting, proc->pid);

	if (pidset_has(&look->guarded, proc->ppid))
		pidset_add(&look->guarded, proc->pid);
	else if (keeper_id(proc) != nullptr) {
		pidset_add(&look->guarded, proc->pid);
		pidset_add(&look->guards, proc->pid);
		pidset_add(&look->guards, proc->ppid);
	}
}

/*
 * Was it started by a handler?  Of an orphan that is known only by its age: it
 * is not if a busy parent that died of the signal could have forked it.
 */
static bool
is_helper(const struct look *look, const struct proc *proc)
{
	const struct delivery *delivery = look->delivery;

	return delivery->began != 0 && delivery->survived &&
	    proc->start >= delivery->began &&
	    (pidset_has(&look->lasting, proc->ppid) ||
		proc->start > delivery->forks_until);
}

/* Is it in a group that a wrapper is going to signal? */
static bool
is_reached(struct look *look, const struct proc *proc)
{
	const pid_t only = look->delivery->only;

	if (!pidset_has(&look->reached, proc->pgid) &&
	    pidset_has(&look->known, proc->ppid) &&
	    !pidset_has(&look->signalled, proc->ppid) &&
	    (only == 0 || only == proc->ppid) && wrapper_reaches_group(proc))
		pidset_add(&look->reached, proc->pgid);
	return pidset_has(&look->reached, proc->pgid);
}

/* Decides on a member that is new to us.  Returns true if it is due now. */
static bool
newcomer_is_due(struct look *look, struct member *member)
{
	const struct delivery *delivery = look->delivery;
	const struct proc *proc = &member->proc;
	const bool guard = pidset_has(&look->guards, proc->pid);

	if (is_helper(look, proc))
		return false;
	if (pidset_has(&look->guarded, proc->pid) &&
	    (!guard || pidset_has(&look->signalled, proc->ppid)))
		member->signalled = true;
	else if (!guard && is_reached(look, proc)) {
		member->signalled = true;
		member->wrapper = proc->ppid;
	} else if (!guard && pidset_has(&look->wrappers, proc->ppid) &&
	    inspect_handling(proc, delivery->signal) == HANDLING_YES) {
		member->wrapper = proc->ppid;
		if (!proc->forked &&
		    (proc->caught & SIGNAL_BIT(delivery->signal)))
			memcpy(member->catcher, proc->name, sizeof(proc->name));
	} else if (delivery->only != 0 && proc->pid != delivery->only &&
	    !(guard && proc->ppid == delivery->only))
		return false;
	look->count++;
	return !member->signalled && member->wrapper == 0;
}

/*
 * A program that has removed its handler, as node's process.once() does, has
 * had the signal from its wrapper.  In a chain of wrappers only the topmost
 * waiter is overdue, for it may yet pass the signal down.
 */
static bool
waiter_is_due(const struct look *look, struct member *member)
{
	struct delivery *delivery = look->delivery;
	const struct proc *proc = &member->proc;

	if (member->catcher[0] != '\0' &&
	    strcmp(member->catcher, proc->name) == 0 &&
	    !(proc->caught & SIGNAL_BIT(delivery->signal)))
		member->signalled = true;
	if (member->signalled || delivery->only != 0)
		return false;
	if (proc->ppid != member->wrapper)
		return true;
	if (!look->overdue || pidset_has(&look->waiting, member->wrapper) ||
	    pidset_has(&look->known, member->wrapper))
		return false;
	delivery->late = true;
	return true;
}

/* A parent that is wrongly taken for a wrapper dies, and so delays nobody. */
static void
member_decide(struct look *look, struct member *member)
{
	const struct proc *proc = &member->proc;

	if (!member->signalled &&
	    (member->wrapper != 0 ? waiter_is_due(look, member) :
				    newcomer_is_due(look, member)))
		pidset_add(&look->due, proc->pid);
	else if (!member->signalled || survives(proc, look->delivery->signal))
		pidset_add(&look->lasting, proc->pid);
	if (pidset_has(&look->parents, proc->pid) &&
	    !(proc->ignored & SIGNAL_BIT(look->delivery->signal)) &&
	    inspect_handling(proc, look->delivery->signal) != HANDLING_NO &&
	    !proc_is_shell(proc->pid)) {
		pidset_add(&look->wrappers, proc->pid);
		if (wrapper_is_known(proc->name))
			pidset_add(&look->known, proc->pid);
	}
}

/* Returns true if the member still waits for its wrapper. */
static bool
member_send(struct look *look, const struct tree *tree, struct member *member)
{
	struct delivery *delivery = look->delivery;
	const pid_t pid = member->proc.pid;

	if (pidset_has(&look->due, pid) && !member->signalled) {
		const bool dies = !survives(&member->proc, delivery->signal);
		const bool forker = pidset_has(&look->parents, pid) &&
		    strchr("RD", member->proc.state) != nullptr;

		delivery->survived |= !dies;
		member->signalled = true;
		tree_signal(tree, member,
		    pidset_has(&look->guards, pid) ? SIGTERM :
						     delivery->signal);
		if (dies && forker)
			delivery->forks_until = proc_now();
	} else if (member->wrapper != 0 && member->proc.state == 'T')
		tree_signal(tree, member, 0);
	return member->wrapper != 0 && !member->signalled;
}

/*
 * All is decided before the first signal changes anything.  Nested keepers get
 * theirs before their owners can end.  Then parents come before children, or
 * one might replace its child, or run on to its next command.
 */
bool
deliver(struct delivery *delivery, struct tree *tree, bool overdue, int *count)
{
	struct look look = { .delivery = delivery, .overdue = overdue };
	struct pidset *sets[] = { &look.parents, &look.wrappers, &look.known,
		&look.reached, &look.guards, &look.guarded, &look.signalled,
		&look.waiting, &look.due, &look.lasting };
	bool again = delivery->began == 0;

	ARRAY_FOREACH(member, tree)
		member_note(&look, member);
	ARRAY_FOREACH(member, tree)
		if (!member->spared)
			member_decide(&look, member);
	if (delivery->began == 0)
		delivery->began = proc_now();
	ARRAY_FOREACH(member, tree)
		if (pidset_has(&look.guarded, member->proc.pid))
			member_send(&look, tree, member);
	ARRAY_FOREACH(member, tree)
		if (member_send(&look, tree, member))
			again = delivery->survived = true;
	for (size_t i = 0; i < LENGTH(sets); i++)
		pidset_free(sets[i]);
	*count += look.count;
	return delivery->only == 0 && (again || !delivery->survived);
}
