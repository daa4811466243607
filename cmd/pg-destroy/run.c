/* All targets are stopped side by side, so that they share one grace period. */
#include <sys/param.h>
#include <sys/resource.h>

#include "base/array.h"
#include "base/msg.h"
#include "destroy.h"
#include "proc/handle.h"

/* Descriptors to leave free; a job under way holds one. */
enum { FD_RESERVE = 12 };

static size_t
tasks_at_once(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == -1)
		return 1;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	getrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_cur > FD_RESERVE ? limit.rlim_cur - FD_RESERVE : 1;
}

static void
wait_explain(struct task *task, msec_t waited)
{
	const msec_t left = task->request.grace - waited;
	char names[256];

	if (task->stage == STAGE_ASKED)
		stop_trace(&task->stop);
	tree_describe(&task->stop.tree, NULL, names, sizeof(names));
	if (task->stop.tree.count == 0)
		msg_log("%s: waiting a few seconds for the guard to exit",
		    task->label);
	else if (task->request.grace == NEVER)
		msg_log("%s: waiting without limit for %s; -f kills at once",
		    task->label, names);
	else if (left > 0)
		msg_log("%s: waiting up to %llds more for %s; -f kills at once",
		    task->label, (long long)howmany(left, SECOND), names);
	else
		msg_log("%s: waiting a few seconds for %s to die", task->label,
		    names);
}

void
tasks_run(struct tasks *tasks, const struct insider *insider, bool chatty)
{
	const size_t room = tasks_at_once();
	const msec_t began = clock_now();

	for (;;) {
		const msec_t looked = clock_now();
		struct proc *awaited = NULL;
		size_t busy = 0, holding = 0;

		ARRAY_FOREACH(task, tasks) {
			if (task->stage != STAGE_NEW || holding < room)
				awaited = task_step(task, insider) ?: awaited;
			busy += task->stage != STAGE_DONE;
			holding +=
			    task->stage != STAGE_DONE && task->record_fd != -1;
		}
		if (busy == 0)
			return;

		const msec_t now = clock_now();

		if (chatty && now - began > SECOND) {
			ARRAY_FOREACH(task, tasks)
				if (task->stage != STAGE_DONE &&
				    task->stage != STAGE_NEW)
					wait_explain(task, now - began);
			chatty = false;
		}

		/* A tree is watched for forks, and most come early. */
		msec_t next = now +
		    MAX(MIN(2 + (now - began) / 4, HANDLE_POLL),
			MIN(now - looked, 4 * HANDLE_POLL));

		if (awaited != NULL)
			handle_await(awaited, next);
		else
			clock_sleep(next);
	}
}
