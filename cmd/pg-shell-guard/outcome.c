#include "outcome.h"
#include "base/cli.h"
#include "base/msg.h"
#include "duration.h"

static void
members_note(const struct outcome *outcome, struct roster *roster,
    const struct tree *tree)
{
	const struct options *opt = outcome->opt;

	roster_add(roster, tree,
	    opt->report != nullptr || opt->status_fd != -1);
}

/* -q still says why the status is 123 or 124, unless --status-fd does. */
static bool
explains_status(const struct options *opt)
{
	return !opt->quiet || opt->status_fd == -1;
}

void
outcome_timed_out(struct outcome *outcome, const struct tree *tree)
{
	const struct options *opt = outcome->opt;
	char limit[DURATION_SIZE];

	if (explains_status(opt))
		msg_log("the time is up after %s; stopping the job",
		    duration_format(opt->timeout, limit));
	members_note(outcome, &outcome->running, tree);
	if (!opt->quiet)
		roster_log(&outcome->running);
}

void
outcome_waiting_for(struct outcome *outcome, const struct tree *readers)
{
	struct roster roster = {};
	char names[ROSTER_TEXT];

	if (outcome->opt->quiet || outcome->told_of_readers)
		return;
	outcome->told_of_readers = true;
	roster_add(&roster, readers, false);
	msg_log(
	    "waiting for what may still be reading the command's output: %s",
	    roster_describe(&roster, 0, names));
	roster_free(&roster);
}

void
outcome_left(struct outcome *outcome, const struct tree *tree, bool leak,
    bool cut_short)
{
	const size_t first = outcome->leftovers.count;
	char names[ROSTER_TEXT];

	members_note(outcome, &outcome->leftovers, tree);
	if (outcome->leftovers.count == first)
		return;
	roster_describe(&outcome->leftovers, first, names);
	if (cut_short && !outcome->cut_short)
		msg_log(
		    "output may be cut short: stopping %s, still busy with its input; see --linger",
		    names);
	else if (leak && !outcome->opt->quiet)
		msg_log("stopping what the command left running: %s", names);
	outcome->leaked |= leak;
	outcome->cut_short |= cut_short;
}

void
outcome_grace_ran_out(struct outcome *outcome, const struct tree *tree)
{
	const size_t first = outcome->needed_kill.count;
	char names[ROSTER_TEXT];

	members_note(outcome, &outcome->needed_kill, tree);
	if (outcome->needed_kill.count > first && !outcome->opt->quiet)
		msg_log("the grace period has run out; killing %s",
		    roster_describe(&outcome->needed_kill, first, names));
}

void
outcome_spared(struct outcome *outcome, const struct tree *tree)
{
	members_note(outcome, &outcome->spared, tree);
}

int
outcome_exited(int code)
{
	return code << 8;
}

static int
status_decide(const struct outcome *outcome)
{
	const struct options *opt = outcome->opt;

	if (outcome->cause == CAUSE_TIMEOUT &&
	    (!opt->preserve_status ||
		outcome->command_status == STATUS_UNKNOWN))
		return outcome_exited(EXIT_TIMEOUT);
	if (outcome->command_status > 0)
		return outcome->command_status;
	if (outcome->has_survivors || outcome->cause == CAUSE_KEEPER_KILLED)
		return outcome_exited(EXIT_WRAPPER);
	if (outcome->cut_short || (outcome->leaked && opt->fail_on_leak))
		return outcome_exited(EXIT_LEAK);
	return 0;
}

int
outcome_conclude(const struct outcome *outcome, const struct stop *stop)
{
	const int status = status_decide(outcome);
	const bool fails_for_leak = outcome->command_status == 0 &&
	    status == outcome_exited(EXIT_LEAK) && !outcome->cut_short;
	char names[1024];

	if (outcome->cause == CAUSE_KEEPER_KILLED)
		msg_log("the keeper was killed, and so the job was too");
	if (outcome->has_survivors)
		msg_log("cannot kill %s",
		    stop_describe(stop, names, sizeof(names)));
	if (fails_for_leak && outcome->opt->quiet &&
	    explains_status(outcome->opt))
		msg_log("stopped what the command left running: %s",
		    roster_describe(&outcome->leftovers, 0, names));
	return status;
}
