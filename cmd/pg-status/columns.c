#include <unistd.h>

#include "base/array.h"
#include "columns.h"
#include "need.h"

static const struct value none = { .type = VALUE_NONE },
			  unknown = { .type = VALUE_UNKNOWN };

static struct value
text(const char *string)
{
	return (struct value){ .type = VALUE_TEXT, .text = string };
}

static struct value
figure(bool known, enum value_type type, int64_t number)
{
	return known ? (struct value){ .type = type, .number = number } :
		       unknown;
}

/* Returns the processes that a row sums up. */
static struct tree
members(const struct row *row)
{
	return row->member == nullptr ?
	    row->target->members :
	    (struct tree){ .at = row->member, .count = 1 };
}

/* Returns the process that stands for a row. */
static const struct proc *
head(const struct row *row)
{
	return row->member != nullptr ? &row->member->proc :
					target_head(row->target);
}

static bool
is_read(const struct row *row)
{
	return head(row)->state != PROC_UNKNOWN;
}

/* A target has a sum even if some of its members cannot be read. */
static bool
has_sum(const struct row *row)
{
	return row->member != nullptr ? is_read(row) :
					row->target->kind != TARGET_HIDDEN;
}

static struct value
id_get(const struct row *row)
{
	const char *id = row->target->job.record.id;

	return id[0] != '\0' ? text(id) : none;
}

static struct value
name_get(const struct row *row)
{
	const struct job *job = &row->target->job;

	if (job_name(job) != nullptr)
		return text(job_name(job));
	return job->record.id[0] != '\0' && !job->known ? unknown : none;
}

static struct value
kind_get(const struct row *row)
{
	return text(target_kind_name(row->target));
}

static const char *
process_state(const struct proc *proc)
{
	switch (proc->state) {
	case 'R':
	case 'Z': /* only its main thread has ended */
		return "running";
	case 'D':
		return "blocked";
	case 'T':
	case 't':
		return "stopped";
	default:
		return "sleeping";
	}
}

static struct value
state_get(const struct row *row)
{
	const struct target *target = row->target;
	const bool job = target->kind == TARGET_JOB;

	if (row->member != nullptr)
		return is_read(row) ? text(process_state(head(row))) : unknown;
	if (target->kind == TARGET_ABANDONED)
		return text("abandoned");
	if (job && target->job.record.state >= RECORD_STOPPING)
		return text("stopping");
	if (target->members.count > 0 &&
	    target->members.at[0].proc.state == 'T')
		return text("suspended");
	return job && !target->job.known ? unknown : text("running");
}

static struct value
pid_get(const struct row *row)
{
	return figure(row->target->kind != TARGET_HIDDEN, VALUE_NUMBER,
	    row->member != nullptr ? row->member->proc.pid : row->target->pid);
}

static struct value
owner_get(const struct row *row)
{
	const struct job *job = &row->target->job;

	if (row->target->kind != TARGET_JOB ||
	    (!job->foreign && job->record.owner <= 0))
		return none;
	return figure(!job->foreign, VALUE_NUMBER, job->record.owner);
}

static struct value
parent_get(const struct row *row)
{
	return row->parent != nullptr ? text(row->parent->job.record.id) : none;
}

static struct value
user_get(const struct row *row)
{
	uid_t user = row->target->job.user;

	if (row->member != nullptr || !target_is_job(row->target))
		user =
		    head(row)->pid != 0 ? proc_user(head(row)->pid) : (uid_t)-1;
	return figure(user != (uid_t)-1, VALUE_USER, user);
}

static struct value
procs_get(const struct row *row)
{
	return figure(has_sum(row), VALUE_NUMBER, (int64_t)members(row).count);
}

/* Whoever has waited for a member of a job is in it too, or is its keeper. */
static struct value
cpu_get(const struct row *row)
{
	const struct tree all = members(row);
	const bool job =
	    row->member == nullptr && row->target->kind == TARGET_JOB;
	ticks_t ticks = job ? row->target->job.keeper.reaped : 0;

	ARRAY_FOREACH(member, &all)
		ticks += member->proc.cpu + (job ? member->proc.reaped : 0);
	return figure(has_sum(row), VALUE_CPU, proc_msec(ticks));
}

static struct value
memory_get(const struct row *row)
{
	const struct tree all = members(row);
	int64_t pages = 0;

	ARRAY_FOREACH(member, &all)
		pages += member->proc.pages;
	return figure(has_sum(row), VALUE_BYTES, pages * getpagesize());
}

static struct value
age_get(const struct row *row)
{
	return figure(is_read(row), VALUE_AGE, proc_age(head(row)));
}

static struct value
partial_get(const struct row *row)
{
	return figure(true, VALUE_FLAG,
	    row->target->kind == TARGET_HIDDEN ||
		details_are_partial(row->details, &row->target->members));
}

static struct value
listen_get(const struct row *row)
{
	const struct tree all = members(row);
	struct value value = { .type = VALUE_LISTENERS,
		.partial = details_are_partial(row->details, &all) };

	ARRAY_FOREACH(socket, &row->target->sockets)
		need(ARRAY_PUSH(&value.listeners, *socket) == 0);
	details_listeners(row->details, &all, &value.listeners);
	return value;
}

/* The walk that found a member knows its parent, even if it cannot be read. */
static struct value
ppid_get(const struct row *row)
{
	return figure(is_read(row) || head(row)->ppid != 0, VALUE_NUMBER,
	    head(row)->ppid);
}

static struct value
pgid_get(const struct row *row)
{
	return figure(is_read(row), VALUE_NUMBER, head(row)->pgid);
}

static struct value
sid_get(const struct row *row)
{
	return figure(is_read(row), VALUE_NUMBER, head(row)->sid);
}

static struct value
letter_get(const struct row *row)
{
	static char letter[2];

	letter[0] = head(row)->state;
	return is_read(row) ? text(letter) : unknown;
}

static struct value
process_name_get(const struct row *row)
{
	return is_read(row) ? text(head(row)->name) : unknown;
}

static struct value
command_get(const struct row *row)
{
	const struct tree all = members(row);

	if (all.count == 0)
		return unknown;
	return (struct value){ .type = VALUE_ARGUMENTS,
		.arguments =
		    details_arguments(row->details, all.at[0].proc.pid),
		.name = all.at[0].proc.name };
}

static const struct column table[] = {
	{ "ID", "id", nullptr, id_get, USUAL | TARGETS_ONLY, 5 },
	{ "NAME", "name", nullptr, name_get, USUAL | TARGETS_ONLY | CUT, 0 },
	{ nullptr, "kind", nullptr, kind_get, 0, 0 },
	{ "STATE", "state", nullptr, state_get, USUAL, 0 },
	{ "PID", "pid", "pid", pid_get, USUAL | RIGHT, 0 },
	{ "OWNER", "owner", nullptr, owner_get, USUAL | RIGHT | TARGETS_ONLY,
	    1 },
	{ nullptr, "parent", nullptr, parent_get, 0, 0 },
	{ "USER", "uid", nullptr, user_get, WITH_ALL | CUT, 0 },
	{ "PROCS", nullptr, nullptr, procs_get, USUAL | RIGHT | TARGETS_ONLY,
	    6 },
	{ "CPU", "cpu", "cpu", cpu_get, USUAL | RIGHT, 3 },
	{ "MEM", "memory", "memory", memory_get, USUAL | RIGHT, 4 },
	{ "AGE", "age", nullptr, age_get, USUAL | RIGHT, 2 },
	{ nullptr, "partial", nullptr, partial_get, LISTENERS, 0 },
	{ "LISTEN", "listens", nullptr, listen_get, USUAL | CUT | LISTENERS,
	    0 },
	{ "PPID", nullptr, "ppid", ppid_get, RIGHT, 0 },
	{ "PGID", nullptr, "pgid", pgid_get, RIGHT, 0 },
	{ "SID", nullptr, "sid", sid_get, RIGHT, 0 },
	{ nullptr, nullptr, "state", letter_get, 0, 0 },
	{ nullptr, nullptr, "name", process_name_get, 0, 0 },
	{ "COMMAND", nullptr, "argv", command_get, USUAL | TREE | ARGUMENTS,
	    0 },
};

static_assert(LENGTH(table) <= COLUMNS_MAX, "raise COLUMNS_MAX");

const struct columns columns = { table, LENGTH(table) };
