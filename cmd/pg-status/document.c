/* The JSON document.  What we may not know is null. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/json.h"
#include "status.h"

static void
figure_print(struct json *json, const char *key, bool known, long long value)
{
	if (known)
		json_number(json, key, value);
	else
		json_null(json, key);
}

static void
arguments_print(struct json *json, const struct answer *arguments)
{
	if (arguments == NULL) {
		json_null(json, "argv");
		return;
	}

	const char *word = arguments->data, *end = word + arguments->size;

	json_open(json, "argv", '[');
	for (; word < end; word += strlen(word) + 1)
		json_string(json, NULL, word);
	json_close(json, ']');
}

static void
member_print(struct json *json, const struct details *details,
    const struct proc *proc)
{
	const bool known = proc->state != PROC_UNKNOWN;

	json_open(json, NULL, '{');
	json_number(json, "pid", proc->pid);
	figure_print(json, "ppid", known || proc->ppid != 0, proc->ppid);
	figure_print(json, "pgid", known, proc->pgid);
	figure_print(json, "sid", known, proc->sid);
	json_string(json, "state",
	    known ? (char[]){ proc->state, '\0' } : NULL);
	json_string(json, "name", known ? proc->name : NULL);
	figure_print(json, "memory", known, summary_bytes(proc));
	arguments_print(json, details_arguments(details, proc->pid));
	json_close(json, '}');
}

static int
listens_print(struct json *json, const struct details *details,
    const struct target *target)
{
	static const char *const protocols[] = { [PROTOCOL_TCP] = "tcp",
		[PROTOCOL_UDP] = "udp",
		[PROTOCOL_UNIX] = "unix" };
	struct listeners listeners = { 0 };
	int partial = details_listeners(details, target, NULL, &listeners);

	json_bool(json, "partial",
	    partial != 0 || target->kind == TARGET_HIDDEN);
	if (partial != 0 && listeners.count == 0)
		json_null(json, "listens");
	else {
		json_open(json, "listens", '[');
		ARRAY_FOREACH(listener, &listeners) {
			json_open(json, NULL, '{');
			json_string(json, "proto",
			    protocols[listener->protocol]);
			json_string(json, "address", listener->address);
			json_positive(json, "port", listener->port);
			json_positive(json, "pid", listener->pid);
			json_close(json, '}');
		}
		json_close(json, ']');
	}
	free(listeners.at);
	return partial == -1 ? -1 : 0;
}

static int
target_print(struct json *json, const struct details *details,
    const struct target *target, const char *parent)
{
	const struct summary summary = summary_make(target);
	const struct job *job = &target->job;
	const bool seen = target->kind != TARGET_HIDDEN,
		   aged = summary.head != NULL &&
	    summary.head->state != PROC_UNKNOWN;
	const uid_t user = summary_user(target);

	json_open(json, NULL, '{');
	json_string(json, "id",
	    job->record.id[0] != '\0' ? job->record.id : NULL);
	json_string(json, "name", job_name(job));
	json_string(json, "kind", target_kind_name(target));
	json_string(json, "state", summary.state);
	figure_print(json, "pid", seen, target->pid);
	json_positive(json, "owner",
	    target->kind == TARGET_JOB && !job->foreign ? job->record.owner :
							  0);
	json_string(json, "parent", parent);
	figure_print(json, "uid", user != ANY_USER, user);
	figure_print(json, "memory", seen, summary.bytes);
	figure_print(json, "age", aged,
	    aged ? proc_age(summary.head) / SECOND : 0);

	int result = listens_print(json, details, target);

	json_open(json, "members", '[');
	ARRAY_FOREACH(member, &target->members)
		member_print(json, details, &member->proc);
	json_close(json, ']');
	json_close(json, '}');
	return result;
}

int
document_print(const struct targets *targets, const struct details *details)
{
	struct json json = { .out = stdout };
	ssize_t *parents = listing_parents(targets);
	int result = 0;

	if (parents == NULL)
		return -1;
	json_open(&json, NULL, '{');
	json_open(&json, "jobs", '[');
	for (size_t i = 0; i < targets->count; i++)
		if (target_print(&json, details, &targets->at[i],
			parents[i] != -1 ?
			    targets->at[parents[i]].job.record.id :
			    NULL) == -1)
			result = -1;
	json_close(&json, ']');
	json_close(&json, '}');
	free(parents);
	return result;
}
