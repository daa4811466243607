#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/parse.h"
#include "select/search.h"

const struct criterion *
query_has(const struct query *query, const char *name)
{
	for (const struct criterion *each = query->criteria;
	     each < query->criteria + SELECTORS_MAX; each++)
		if (each->selector != NULL &&
		    (name == NULL ||
			strcmp(each->selector->option.name, name) == 0))
			return each;
	return NULL;
}

const struct criterion *
query_source(const struct query *query)
{
	return query->operands[0] == NULL ? query_has(query, NULL) : NULL;
}

bool
query_is_empty(const struct query *query)
{
	return query->operands[0] == NULL && query_source(query) == NULL;
}

pid_t
operand_pid(const char *operand)
{
	long long pid;

	return parse_number(operand, 1, PID_LAST, &pid) == 0 ? (pid_t)pid : 0;
}

static int
operand_select(struct search *search, const char *operand)
{
	struct selection *selection = search->selection;
	const pid_t pid = operand_pid(operand);
	struct proc proc;

	if (pid == 0)
		return names_select(&search->names, operand, selection);
	if (proc_read(pid, &proc) == 0 && pid != getpid()) {
		selection->found++;
		return targets_add_process(&selection->targets, &proc);
	}
	selection->hopeless = true;
	selection_fail(selection, EXIT_NO_MATCH, "process %d is not running%s",
	    pid, pid < 65536 ? " (for a port, use --port)" : "");
	return 0;
}

static int
criteria_apply(struct search *search, const struct query *query)
{
	struct selection *selection = search->selection;

	for (const struct criterion *each = query->criteria;
	     each < query->criteria + SELECTORS_MAX; each++) {
		if (each->selector == NULL)
			continue;
		search->narrowing = each != query_source(query);
		if ((search->narrowing &&
			targets_trace(&selection->targets) == -1) ||
		    each->selector->apply(search, each) == -1)
			return -1;
	}
	return 0;
}

/* A name is ambiguous only if the options have left several of its jobs. */
static void
ambiguity_find(struct selection *selection, const struct query *query)
{
	for (char **name = query->operands; *name != NULL; name++) {
		const struct target *first = NULL;

		ARRAY_FOREACH(target, &selection->targets) {
			if (strcmp(*name, target->job.record.name) != 0)
				continue;
			if (first != NULL && first->pid != target->pid)
				selection->ambiguous = *name;
			first = target;
		}
	}
}

void
search_run(struct selection *selection, const struct query *query)
{
	struct search search = { selection,
		{ .user = query->user,
		    .abandoned = query_has(query, "abandoned") != NULL },
		false };
	int result = 0;

	*selection = (struct selection){ 0 };
	for (char **operand = query->operands; result == 0 && *operand != NULL;
	     operand++)
		result = operand_select(&search, *operand);
	if (result == 0)
		result = criteria_apply(&search, query);
	ambiguity_find(selection, query);
	if (result == -1 || targets_merge(&selection->targets) == -1)
		selection_fail(selection, EXIT_FAILED,
		    "cannot read the process table: %m");
	targets_free(&search.names.jobs);
}
