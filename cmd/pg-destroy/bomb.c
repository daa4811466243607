#include "bomb.h"
#include "base/array.h"
#include "base/sig.h"
#include "proc/handle.h"

/*
 * The first round of KILL hits the tree, and the second what it forked
 * meanwhile.  Only a bomb has many new members for a third.
 */
enum { BIG_ROUNDS = 3 };

/* The bomb leaves us little of the CPU, so this is long. */
static constexpr msec_t HALT_TIME = 30 * SECOND;

bool
bomb_is_suspected(const struct ending *ending)
{
	return ending->stage == ENDING_LADDER &&
	    ending->big_rounds >= BIG_ROUNDS;
}

/* Returns true if some member was still running. */
static bool
members_halt(struct tree *tree)
{
	bool running = false;

	ARRAY_FOREACH(member, tree)
		if (!member->spared && !member->killed &&
		    (member->proc.state == 'R' || member->proc.state == 'S'))
			running |=
			    handle_send(&member->proc, SIGSTOP, nullptr) == 0;
	return running;
}

/* Our own signals wait, or one might end us while the members are stopped. */
struct proc *
bomb_step(struct orphans *orphans, struct ending *ending)
{
	const msec_t deadline = clock_after(HALT_TIME);
	struct stop *stop = &ending->stop;
	sigset_t all, old;

	sig_fill(&all);
	sig_mask(SIG_BLOCK, &all, &old);
	while (members_halt(&stop->tree) && !clock_passed(deadline)) {
		orphans_find(orphans);
		stop_trace(stop);
	}

	struct proc *awaited = ending_step(ending);

	sig_mask(SIG_SETMASK, &old, nullptr);
	return awaited;
}
