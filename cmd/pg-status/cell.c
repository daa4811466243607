/* The text of one cell.  "-" is nothing, and "?" what we may not know. */
#include <bsd/pwd.h>
#include <bsd/stdlib.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "status.h"

static char *
number_cell(long long number)
{
	char *text;

	return asprintf(&text, "%lld", number) == -1 ? NULL : text;
}

static char *
pid_cell(pid_t pid)
{
	return pid > 0 ? number_cell(pid) : strdup(pid == 0 ? "-" : "?");
}

static char *
size_cell(int64_t bytes)
{
	char text[5];

	humanize_number(text, sizeof(text), bytes, "", HN_AUTOSCALE,
	    HN_B | HN_NOSPACE | HN_DECIMAL);
	return strdup(text);
}

static char *
age_cell(msec_t age)
{
	const long long s = age / SECOND, m = s / 60, h = m / 60, d = h / 24;
	char text[32];

	if (m == 0)
		snprintf(text, sizeof(text), "%llds", s);
	else if (h == 0)
		snprintf(text, sizeof(text), "%lldm", m);
	else if (d < 2)
		snprintf(text, sizeof(text), "%lldh", h);
	else
		snprintf(text, sizeof(text), "%lldd", d);
	return strdup(text);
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

static void
address_print(FILE *out, const struct listener *listener)
{
	if (listener->protocol == PROTOCOL_UNIX)
		fprintf(out, "unix:%s", listener->address);
	else
		fprintf(out,
		    strchr(listener->address, ':') ? "%s[%s]:%d" : "%s%s:%d",
		    listener->protocol == PROTOCOL_UDP ? "udp:" : "",
		    listener->address, listener->port);
}

static char *
listen_cell(const struct row *row)
{
	struct listeners listeners = { 0 };
	int partial = details_listeners(row->details, row->target, row->member,
	    &listeners);
	char *text = NULL;
	size_t length;
	FILE *out;

	if (partial != -1 && listeners.count == 0)
		text = strdup(partial ? "?" : "-");
	else if (partial != -1 &&
	    (out = open_memstream(&text, &length)) != NULL) {
		ARRAY_FOREACH(listener, &listeners) {
			fputs(listener == listeners.at ? "" : ",", out);
			address_print(out, listener);
		}
		fputs(partial ? ",?" : "", out);
		fclose(out);
	}
	free(listeners.at);
	return text;
}

static char *
command_cell(const struct details *details, const struct proc *proc)
{
	const struct answer *arguments = details_arguments(details, proc->pid);
	size_t length = arguments != NULL ? arguments->size : 0;
	char *text;

	/* A process that has rewritten its title pads it with NULs. */
	while (length > 0 &&
	    ((const char *)arguments->data)[length - 1] == '\0')
		length--;
	if (length == 0)
		return asprintf(&text, "[%s]", proc->name) == -1 ? NULL : text;
	if ((text = calloc(length + 1, 1)) == NULL)
		return NULL;
	memcpy(text, arguments->data, length);
	for (char *gap = text; (gap += strlen(gap)) < text + length;)
		*gap = ' ';
	return text;
}

static char *
user_cell(uid_t user)
{
	return strdup(user == ANY_USER ? "?" : user_from_uid(user, 0));
}

/* The columns that a target takes from the process at its head. */
static char *
process_cell(const struct proc *proc, enum column column)
{
	if (proc == NULL || proc->state == PROC_UNKNOWN)
		return strdup("?");
	switch (column) {
	case COLUMN_STATE:
		return strdup(process_state(proc));
	case COLUMN_MEM:
		return size_cell(summary_bytes(proc));
	case COLUMN_AGE:
		return age_cell(proc_age(proc));
	case COLUMN_USER:
		return user_cell(proc_user(proc->pid));
	case COLUMN_PPID:
		return pid_cell(proc->ppid);
	case COLUMN_PGID:
		return pid_cell(proc->pgid);
	case COLUMN_SID:
		return pid_cell(proc->sid);
	default:
		return strdup("");
	}
}

static char *
target_cell(const struct row *row, enum column column)
{
	const struct target *target = row->target;
	const struct job *job = &target->job;
	const bool labelled = job->record.id[0] != '\0',
		   hidden = target->kind == TARGET_HIDDEN;

	switch (column) {
	case COLUMN_ID:
		return strdup(labelled ? job->record.id : "-");
	case COLUMN_NAME:
		return strdup(job_name(job) != NULL ? job_name(job) :
			labelled && !job->known	    ? "?" :
						      "-");
	case COLUMN_STATE:
		return strdup(row->summary.state != NULL ? row->summary.state :
							   "?");
	case COLUMN_PID:
		return hidden ? strdup("?") : number_cell(target->pid);
	case COLUMN_OWNER:
		if (target->kind != TARGET_JOB)
			return pid_cell(0);
		return job->foreign ? strdup("?") : pid_cell(job->record.owner);
	case COLUMN_PROCS:
		return hidden ? strdup("?") :
				number_cell((long long)target->members.count);
	case COLUMN_MEM:
		return hidden ? strdup("?") : size_cell(row->summary.bytes);
	case COLUMN_USER:
		return user_cell(summary_user(target));
	default:
		return process_cell(row->summary.head, column);
	}
}

char *
cell_make(const struct row *row, enum column column)
{
	const struct proc *proc =
	    row->member != NULL ? &row->member->proc : row->summary.command;

	if (column == COLUMN_LISTEN)
		return listen_cell(row);
	if (column == COLUMN_COMMAND)
		return proc != NULL ? command_cell(row->details, proc) :
				      strdup("?");
	if (row->member == NULL)
		return target_cell(row, column);
	return column == COLUMN_PID ? number_cell(proc->pid) :
				      process_cell(proc, column);
}
