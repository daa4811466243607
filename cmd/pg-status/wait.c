/* --wait.  The kernel tells nobody of a new listener, so this has to look. */
#include <sys/param.h>

#include "base/array.h"
#include "base/text.h"
#include "status.h"

#define PAUSE_MAX ((msec_t)20)

/* A pid that was named stays the same process, or it has ended. */
static bool
pids_last(struct tree *named, const struct query *query, bool first)
{
	size_t before = named->count;
	struct proc proc;

	for (char **operand = query->operands; first && *operand != NULL;
	     operand++)
		if (operand_pid(*operand) != 0 &&
		    proc_read(operand_pid(*operand), &proc) == 0)
			tree_add(named, &proc);
	if (!first)
		tree_prune(named);
	return named->count >= before;
}

void
wait_select(struct selection *selection, const struct query *query,
    msec_t duration)
{
	const msec_t deadline = clock_after(duration), began = clock_now();
	struct tree named = { 0 };
	size_t found = 0;

	for (bool first = true;; first = false) {
		msec_t looked = clock_now();

		search_run(selection, query);
		if (duration == 0)
			break;
		if (!pids_last(&named, query, first) ||
		    selection->found < found) {
			targets_free(&selection->targets);
			*selection = (struct selection){
				.status = EXIT_NO_MATCH,
				.why =
				    "the job or process has ended before the selectors matched"
			};
			break;
		}
		if (selection->status == 0 ||
		    selection->status == EXIT_MISUSE || selection->hopeless)
			break;
		if (clock_passed(deadline)) {
			text_append(selection->why, sizeof(selection->why),
			    "; gave up waiting");
			break;
		}
		found = selection->found;
		targets_free(&selection->targets);

		/* Often at first, but for a third of the time at most. */
		msec_t now = clock_now(),
		       pause = MIN(1 + (now - began) / 16, PAUSE_MAX);

		clock_sleep(MIN(deadline,
		    now + MAX(pause, 2 * (now - looked))));
	}
	tree_free(&named);
}
