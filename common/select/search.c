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
		if (each->selector != nullptr &&
		    (name == nullptr ||
			strcmp(each->selector->option.name, name) == 0))
			return each;
	return nullptr;
}

const struct criterion *
query_source(const struct query *query)
{
	return query->operands[0] == nullptr ? query_has(query, nullptr) :
					       nullptr;
}

bool
query_is_empty(const struct query *query)
{
	return query->operands[0] == nullptr && query_source(query) == nullptr;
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
	struct targets *targets = &selection->targets;
	const size_t before = targets->count;
	const pid_t pid = operand_pid(operand);
	struct proc found = {}, proc;
	int result = 0;

	if (pid == 0) {
		result = names_select(&search->names, operand, selection);
		if (targets->count > before)
			found.pid = targets->at[before].pid;
	} else if (proc_read(pid, &proc) == 0 && pid != getpid()) {
		result = targets_add_process(targets, &proc, &search->table);
		found = proc;
	} else
		selection_fail(selection, EXIT_NO_MATCH,
		    "process %d is not running%s", pid,
		    pid < 65536 ? " (for a port, use --port)" : "");
	return result | tree_add(&selection->found, &found);
}

static int
criteria_apply(struct search *search, const struct query *query)
{
	struct selection *selection = search->selection;

	for (const struct criterion *each = query->criteria;
	    each < query->criteria + SELECTORS_MAX; each++) {
		if (each->selector == nullptr)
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
static const char *
ambiguity_find(const struct targets *targets)
{
	for (size_t i = 1; i < targets->count; i++)
		if (targets->at[i].operand != nullptr &&
		    targets->at[i].operand == targets->at[i - 1].operand)
			return targets->at[i].operand;
	return nullptr;
}

void
search_run(struct selection *selection, const struct query *query)
{
	struct search search = { .selection = selection,
		.names.user = query->user,
		.names.abandoned = query_has(query, "abandoned") != nullptr,
		.names.hasty = query->hasty };
	int result = 0;

	*selection = (struct selection){};
	for (char **operand = query->operands;
	    result == 0 && *operand != nullptr; operand++)
		result = operand_select(&search, *operand);
	if (result == 0)
		result = criteria_apply(&search, query);
	selection->ambiguous = ambiguity_find(&selection->targets);
	if (result == -1 || targets_merge(&selection->targets) == -1)
		selection_fail(selection, EXIT_FAILED,
		    "cannot read the process table: %m");
	table_free(&search.table);
	selection->jobs = search.names.jobs;
	search.names.jobs = (struct targets){};
	names_free(&search.names);
}
