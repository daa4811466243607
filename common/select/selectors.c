#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/parse.h"
#include "select/pidfile.h"
#include "select/port_or_socket.h"
#include "select/selectors.h"

static bool
holds(const struct target *target, void *context)
{
	const pid_t pid = *(const pid_t *)context;

	return pid != 0 &&
	    (pid == target->job.front.pid || pid == target->job.keeper.pid ||
		tree_find(&target->members, pid) != nullptr);
}

/* For a selector that names one process; with pid 0, it found none. */
static int
process_apply(struct search *search, struct proc *proc)
{
	struct selection *selection = search->selection;

	if (!search->narrowing)
		return proc->pid != 0 ? targets_add_process(&selection->targets,
					    proc, &search->table) :
					0;
	targets_keep(&selection->targets, holds, &proc->pid);
	if (selection_is_unexplained(selection))
		selection_fail(selection, EXIT_NO_MATCH,
		    "nothing matches all of the selectors");
	return 0;
}

static int
self_apply(struct search *search, const struct criterion *)
{
	struct proc reached = proc_self();
	struct job job;

	if (job_around(&reached, &job))
		return process_apply(search, &reached);
	if (reached.state == PROC_UNKNOWN && reached.pid != 1 &&
	    getenv("PG_JOB") != nullptr)
		selection_fail(search->selection, EXIT_FAILED,
		    "cannot tell which job this is: process %d cannot be read",
		    reached.pid);
	else
		selection_fail(search->selection, EXIT_NO_MATCH,
		    "--self: not inside a job; pg-shell-guard starts one");
	return process_apply(search, &(struct proc){});
}

static int
pidfile_apply(struct search *search, const struct criterion *file)
{
	struct proc proc;

	if (!pidfile_resolve(file->text, &proc, search->selection))
		proc.pid = 0;
	return process_apply(search, &proc);
}

static bool
is_abandoned(const struct target *target, void *)
{
	return target->kind == TARGET_ABANDONED;
}

static int
abandoned_apply(struct search *search, const struct criterion *)
{
	if (!search->narrowing &&
	    names_select_all(&search->names, &search->selection->targets) == -1)
		return -1;
	targets_keep(&search->selection->targets, is_abandoned, nullptr);
	if (selection_is_unexplained(search->selection))
		selection_fail(search->selection, EXIT_NO_MATCH,
		    "no abandoned job matches");
	return 0;
}

static bool
has_member_of(const struct target *target, void *context)
{
	const struct target *set = context;

	ARRAY_FOREACH(member, &target->members)
		if (set->pid ==
		    (set->kind == TARGET_GROUP ? member->proc.pgid :
						 member->proc.sid))
			return true;
	return false;
}

/* For --group and for --session. */
static int
set_apply(struct search *search, const struct criterion *id)
{
	const char *name = id->selector->option.name;
	struct target set = { .pid = id->number,
		.kind = strcmp(name, "group") == 0 ? TARGET_GROUP :
						     TARGET_SESSION };
	struct selection *selection = search->selection;

	if (search->narrowing)
		targets_keep(&selection->targets, has_member_of, &set);
	else if (targets_add_set(&selection->targets, set.kind, set.pid) == -1)
		return -1;
	if (selection_is_unexplained(selection))
		selection_fail(selection, EXIT_NO_MATCH,
		    "nothing selected is in %s %d", name, set.pid);
	return 0;
}

/* Each option's key is CLI_SHARED and its place here. */
static const struct selector selectors[] = {
	{ { CLI_SHARED, "self", nullptr,
	      "the innermost job that the caller is in" },
	    0, self_apply },
	{ { CLI_SHARED, "pidfile", "FILE", "the tree whose pid is in FILE" }, 0,
	    pidfile_apply },
	{ { CLI_SHARED, "abandoned", nullptr, "jobs whose guard is gone" }, 0,
	    abandoned_apply },
	{ { CLI_SHARED, "group", "PGID",
	      "a process group, with its descendants" },
	    PID_LAST, set_apply },
	{ { CLI_SHARED, "session", "SID", "a session, with its descendants" },
	    PID_LAST, set_apply },
	{ { CLI_SHARED, "port", "PORT",
	      "the trees that listen on a TCP or UDP port" },
	    UINT16_MAX, place_apply },
	{ { CLI_SHARED, "socket", "PATH",
	      "the trees that listen on a Unix socket" },
	    0, place_apply },
};

static_assert(LENGTH(selectors) < SELECTORS_MAX, "raise SELECTORS_MAX");

const struct cli_option *
selectors_options(void)
{
	static struct cli_option options[LENGTH(selectors) + 2] = {
		[LENGTH(selectors)] = { 'u', "user", "USER|all",
		    "whose jobs names and ids match (yours)" }
	};

	for (size_t i = 0; i < LENGTH(selectors); i++) {
		options[i] = selectors[i].option;
		options[i].key += (int)i;
	}
	return options;
}

/* Were the last of two to win, the first would be passed over in silence. */
void
selectors_take(struct query *query, int key)
{
	if (key == 'u') {
		if (query->user_given)
			cli_misuse("--user is given twice; run once for each");
		query->user = strcasecmp(optarg, "all") == 0 ?
		    ANY_USER :
		    cli_user("a user's name or number, or all");
		query->user_given = true;
		return;
	}
	const struct selector *selector = &selectors[key - CLI_SHARED];
	struct criterion *criterion = &query->criteria[key - CLI_SHARED];

	if (criterion->text != nullptr)
		cli_misuse("--%s is given twice; run once for each",
		    selector->option.name);
	/* A place may be written as lsof and pg-status do, :80 or unix:PATH. */
	if (selector->apply == place_apply) {
		const char *prefix = selector->most != 0 ? ":" : "unix:";

		if (strncasecmp(optarg, prefix, strlen(prefix)) == 0)
			optarg += strlen(prefix);
	}
	*criterion = (struct criterion){ selector,
		selector->option.argument != nullptr ? optarg : nullptr,
		selector->most != 0 ? (int)cli_number(1, selector->most) : 0 };
	if (criterion->text != nullptr && criterion->text[0] == '\0')
		cli_reject("the name of a file");
}

void
selectors_finish(struct query *query, char *operands[])
{
	query->operands = operands;
	if (!query->user_given)
		query->user = geteuid();
	for (; *operands != nullptr; operands++)
		if (operand_pid(*operands) == 0 &&
		    !record_name_valid(*operands))
			cli_misuse(
			    "'%.200s' is neither a pid from 1 to %d nor a job's name or id",
			    *operands, PID_LAST);
}
