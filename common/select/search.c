#include <bsd/string.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text.h"
#include "proc/listener.h"
#include "select/pidfile.h"
#include "select/search.h"

/* What finds the targets: the first of these that is given. */
enum source {
	SOURCE_OPERANDS,
	SOURCE_SELF,
	SOURCE_PIDFILE,
	SOURCE_ABANDONED,
	SOURCE_GROUP,
	SOURCE_SESSION,
	SOURCE_PORT
};

struct search {
	struct selection *selection;
	struct targets *targets;
	const struct selector *selector;
	enum source source;
	struct targets named; /* what names and ids are looked up in */
	bool listed;
	struct proc own_keeper, from_file;
};

/* Reasons of equal weight are told together. */
__attribute__((format(printf, 3, 4))) static void
complain(struct search *search, int status, const char *format, ...)
{
	struct selection *selection = search->selection;
	char why[sizeof(selection->why)];
	va_list args;

	va_start(args, format);
	vsnprintf(why, sizeof(why), format, args);
	va_end(args);
	if (status < selection->status)
		return;
	if (status > selection->status)
		selection->why[0] = '\0';
	text_append(selection->why, sizeof(selection->why), "%s%s",
	    selection->why[0] != '\0' ? "; " : "", why);
	selection->status = status;
}

static bool
is_users(const struct target *target, const void *context)
{
	const struct selector *selector = context;

	return selector->user == ANY_USER || target->job.user == selector->user;
}

static int
named_list(struct search *search)
{
	struct jobs live = { 0 };

	if (search->listed)
		return 0;
	search->listed = true;

	int result = jobs_list(&live);

	if (result == 0 && search->selector->abandoned)
		result = targets_add_abandoned(&search->named, &live);
	else if (result == 0)
		result = targets_add_jobs(&search->named, &live);
	free(live.at);
	return result;
}

/* The members go with the first copy; targets_merge() drops any other. */
static int
named_take(struct search *search, struct target *target)
{
	if (ARRAY_PUSH(search->targets, *target) == -1)
		return -1;
	target->members = (struct tree){ 0 };
	return 0;
}

static int
name_add(struct search *search, const char *name)
{
	const bool abandoned = search->selector->abandoned;
	const char *unread = NULL;
	size_t count = 0, others = 0;

	if (named_list(search) == -1)
		return -1;
	ARRAY_FOREACH(target, &search->named) {
		if (!target->job.known && is_users(target, search->selector))
			unread = target->job.record.id;
		if (strcasecmp(name, target->job.record.id) != 0 &&
		    strcmp(name, target->job.record.name) != 0)
			continue;
		if (!is_users(target, search->selector))
			others++;
		else if (named_take(search, target) == 0)
			count++;
		else
			return -1;
	}
	search->selection->found += count > 0;
	if (count == 0 && unread != NULL && !record_id_valid(name))
		complain(search, EXIT_FAILED,
		    "cannot tell if job %s is named '%s'; try as its user, or give an id",
		    unread, name);
	else if (count == 0) {
		search->selection->hopeless |= record_id_valid(name);
		complain(search, EXIT_NO_MATCH, "no %sjob %s '%s'%s",
		    abandoned ? "abandoned " : "",
		    record_id_valid(name) ? "has the id" : "is named", name,
		    others > 0 ?
			" among yours; add --user all" :
			"; pg-status lists the jobs, or give a pid or --port");
	}
	return 0;
}

static int
pid_add(struct search *search, pid_t pid)
{
	struct proc proc;

	if (proc_read(pid, &proc) == 0 && pid != getpid()) {
		search->selection->found++;
		return targets_add_process(search->targets, &proc);
	}
	search->selection->hopeless = true;
	complain(search, EXIT_NO_MATCH, "process %d is not running%s", pid,
	    pid < 65536 ? " (for a port, use --port)" : "");
	return 0;
}

static int
self_find(struct search *search)
{
	struct tree lineage = { 0 };
	int result = jobs_lineage(&lineage);

	ARRAY_FOREACH(member, &lineage)
		if (search->own_keeper.pid == 0 &&
		    record_keeper_id(member->proc.name) != NULL)
			search->own_keeper = member->proc;

	const struct proc *top =
	    lineage.count > 0 ? &lineage.at[lineage.count - 1].proc : NULL;
	const bool cut_off =
	    top != NULL && top->state == PROC_UNKNOWN && top->pid != 1;

	if (search->own_keeper.pid == 0 && cut_off && getenv("PG_JOB") != NULL)
		complain(search, EXIT_FAILED,
		    "cannot tell which job this is: process %d cannot be read",
		    top->pid);
	else if (search->own_keeper.pid == 0)
		complain(search, EXIT_NO_MATCH,
		    "--self: not inside a job; pg-shell-guard starts one");
	tree_free(&lineage);
	return result;
}

static void
pidfile_find(struct search *search)
{
	char why[sizeof(search->selection->why)];
	const int status = pidfile_resolve(search->selector->pidfile,
	    &search->from_file, why, sizeof(why));

	if (status != 0)
		complain(search, status, "%s", why);
}

static int
abandoned_add(struct search *search)
{
	if (named_list(search) == -1)
		return -1;
	ARRAY_FOREACH(target, &search->named)
		if (is_users(target, search->selector) &&
		    named_take(search, target) == -1)
			return -1;
	return 0;
}

static int
operands_add(struct search *search)
{
	for (char **operand = search->selector->operands; *operand != NULL;
	     operand++) {
		const pid_t pid = selector_pid(*operand);

		if ((pid != 0 ? pid_add(search, pid) :
				name_add(search, *operand)) == -1)
			return -1;
	}
	return 0;
}

/* Also tells whether any later one is given, to narrow. */
static enum source
source_choose(const struct selector *s, bool *narrowed)
{
	const bool given[] = { s->operands[0] != NULL, s->self,
		s->pidfile != NULL, s->abandoned, s->group != 0,
		s->session != 0, s->port != 0 };
	enum source first = SOURCE_OPERANDS;

	while (first < SOURCE_PORT && !given[first])
		first++;
	*narrowed =
	    memchr(given + first + 1, true, SOURCE_PORT - first) != NULL;
	return first;
}

static int
source_add(struct search *search)
{
	const struct selector *s = search->selector;

	switch (search->source) {
	case SOURCE_OPERANDS:
		return operands_add(search);
	case SOURCE_SELF:
		return targets_add_process(search->targets,
		    &search->own_keeper);
	case SOURCE_PIDFILE:
		return targets_add_process(search->targets, &search->from_file);
	case SOURCE_ABANDONED:
		return abandoned_add(search);
	case SOURCE_GROUP:
		return targets_add_set(search->targets, TARGET_GROUP, s->group);
	case SOURCE_SESSION:
		return targets_add_set(search->targets, TARGET_SESSION,
		    s->session);
	default:
		return targets_add_port(search->targets, s->port);
	}
}

static bool
holds(const struct target *target, pid_t pid)
{
	return pid == 0 || pid == target->job.front.pid ||
	    pid == target->job.keeper.pid ||
	    tree_find(&target->members, pid) != NULL;
}

static bool
passes_options(const struct target *target, const void *context)
{
	const struct search *search = context;
	const struct selector *s = search->selector;
	bool in_group = s->group == 0, in_session = s->session == 0;

	ARRAY_FOREACH(member, &target->members) {
		in_group |= member->proc.pgid == s->group;
		in_session |= member->proc.sid == s->session;
	}
	return in_group && in_session &&
	    holds(target, search->own_keeper.pid) &&
	    holds(target, search->from_file.pid) &&
	    (!s->abandoned || target->kind == TARGET_ABANDONED);
}

static int
port_narrow(struct search *search)
{
	struct pidset holders = { 0 }, unread = { 0 };
	struct listeners held = { 0 };
	struct pids pids = { 0 };
	int result = targets_pids(search->targets, &pids);

	if (result == 0)
		result = listeners_find(&pids, search->selector->port, &held,
		    &unread);
	for (size_t i = 0; result == 0 && i < held.count; i++)
		result = pidset_add(&holders, held.at[i].pid);
	ARRAY_FOREACH(pid, &pids)
		if (held.count == 0 &&
		    search->selection->status != EXIT_FAILED &&
		    pidset_has(&unread, *pid))
			complain(search, EXIT_FAILED,
			    "cannot tell what process %d listens on; try as root",
			    *pid);
	targets_keep(search->targets, target_has_member_in, &holders);
	pidset_free(&holders);
	pidset_free(&unread);
	free(held.at);
	free(pids.at);
	return result;
}

static int
search_run(struct search *search)
{
	const struct selector *s = search->selector;
	bool narrowed;

	search->source = source_choose(s, &narrowed);
	if (s->self && self_find(search) == -1)
		return -1;
	if (s->pidfile != NULL)
		pidfile_find(search);
	if (search->selection->status != 0)
		return 0;
	if (source_add(search) == -1)
		return -1;
	if (!narrowed)
		return 0;
	if (targets_trace(search->targets) == -1)
		return -1;
	targets_keep(search->targets, passes_options, search);
	return s->port != 0 ? port_narrow(search) : 0;
}

static void
emptiness_explain(struct search *search)
{
	const struct selector *s = search->selector;

	if (s->port != 0)
		complain(search, EXIT_NO_MATCH, "nothing %slistens on port %d",
		    search->source != SOURCE_PORT ? "that was selected " : "",
		    s->port);
	else if (s->operands[0] == NULL && (s->group != 0) != (s->session != 0))
		complain(search, EXIT_NO_MATCH, "nothing selected is in %s %d",
		    s->group != 0 ? "group" : "session", s->group + s->session);
	else
		complain(search, EXIT_NO_MATCH,
		    s->abandoned ? "no abandoned job matches" :
				   "nothing matches all of the selectors");
}

/* A name is ambiguous only if the options have left several of its jobs. */
static void
ambiguity_find(struct selection *selection, const struct selector *selector)
{
	for (char **name = selector->operands; *name != NULL; name++) {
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
select_run(struct selection *selection, const struct selector *selector)
{
	struct search search = { .selection = selection,
		.targets = &selection->targets,
		.selector = selector };

	*selection = (struct selection){ 0 };

	int result = search_run(&search);

	ambiguity_find(selection, selector);
	if (result == -1 || targets_merge(&selection->targets) == -1)
		complain(&search, EXIT_FAILED,
		    "cannot read the process table: %m");
	else if (selection->targets.count == 0 && selection->status == 0)
		emptiness_explain(&search);
	targets_free(&search.named);
}
