#include <sys/param.h>

#include "base/array.h"
#include "base/text.h"
#include "wait.h"

static constexpr msec_t PAUSE_MAX = 20;

/*
 * Returns an operand that found something the last time, and has ended.  A name
 * may pass to another job, but a pid has to stay the same process.
 */
static const char *
operand_ended(const struct query *query, const struct tree *before,
    const struct tree *now)
{
	ARRAY_FOREACH(was, before) {
		const size_t i = (size_t)(was - before->at);
		const char *operand = query->operands[i];

		if (was->proc.pid == 0 || i >= now->count)
			continue;
		if (operand_pid(operand) != 0 ? proc_refresh(&was->proc) == -1 :
						now->at[i].proc.pid == 0)
			return operand;
	}
	return nullptr;
}

/* A pid or an id that is not there will never be. */
static bool
is_hopeless(const struct query *query, const struct selection *selection)
{
	for (size_t i = 0; i < selection->found.count; i++)
		if (selection->found.at[i].proc.pid == 0 &&
		    (operand_pid(query->operands[i]) != 0 ||
			record_id_valid(query->operands[i])))
			return true;
	return selection->status == EXIT_MISUSE;
}

/* Looks often at first, but for a third of the time at most. */
static msec_t
look_next(msec_t began, msec_t looked)
{
	const msec_t now = clock_now(),
		     pause = MIN(1 + (now - began) / 16, PAUSE_MAX);

	return now + MAX(pause, 2 * (now - looked));
}

void
wait_select(struct selection *selection, const struct query *query,
    msec_t duration)
{
	const msec_t deadline = clock_after(duration), began = clock_now();
	struct selection before = {};
	struct query look = *query;
	const char *ended;

	for (;;) {
		const msec_t looked = clock_now();

		look.hasty = !clock_passed(deadline);
		search_run(selection, &look);
		ended = operand_ended(query, &before.found, &selection->found);
		selection_free(&before);
		if (ended != nullptr || selection->status == 0 ||
		    is_hopeless(query, selection))
			break;
		if (!look.hasty) {
			text_append(selection->why, sizeof(selection->why),
			    "; gave up waiting");
			break;
		}
		before = *selection;
		clock_sleep(MIN(deadline, look_next(began, looked)));
	}
	if (ended == nullptr)
		return;
	selection_free(selection);
	*selection = (struct selection){};
	selection_fail(selection, EXIT_NO_MATCH,
	    operand_pid(ended) != 0 ?
		"process %s has ended before the selectors matched" :
		"the job '%s' has ended before the selectors matched",
	    ended);
}
