/* What was stopped, or would be, in lines or in JSON. */
#include <stdio.h>

#include "base/array.h"
#include "base/msg.h"
#include "base/text.h"
#include "destroy.h"

static const char *const scopes[] = {
	[SCOPE_JOB] = "job", [SCOPE_TREE] = "tree", [SCOPE_FAILED] = "failed"
};

void
result_label(const struct target *target, char *label, size_t size)
{
	const char *name = jobs_name(&target->job);

	if (target_is_job(target))
		snprintf(label, size, "%s (%s)", name != NULL ? name : "job",
		    target->job.record.id);
	else if (target->kind == TARGET_HIDDEN)
		snprintf(label, size, "the port's holder");
	else if (target->kind == TARGET_TREE)
		snprintf(label, size, "%s (%d)",
		    target->members.at[0].proc.name, target->pid);
	else
		snprintf(label, size, "%s %d", target_kind_name(target),
		    target->pid);
}

static void
entry_open(struct json *json, const struct target *target)
{
	json_open(json, NULL, '{');
	json_string(json, "id",
	    target_is_job(target) ? target->job.record.id : NULL);
	json_string(json, "name", jobs_name(&target->job));
	json_string(json, "kind", target_kind_name(target));
	json_positive(json, "pid", target->pid);
}

static void
document_open(struct json *json)
{
	*json = (struct json){ .out = stdout };
	json_open(json, NULL, '{');
	json_open(json, "results", '[');
}

static void
document_close(struct json *json)
{
	json_close(json, ']');
	json_close(json, '}');
}

static void
preview_print(const struct target *target)
{
	char label[128], safe[4 * sizeof(label)];

	result_label(target, label, sizeof(label));
	printf("%s: would stop %zu\n", text_escape(safe, sizeof(safe), label),
	    target->members.count);
	ARRAY_FOREACH(member, &target->members)
		printf("%8d %s\n", member->proc.pid,
		    text_escape(safe, sizeof(safe), member->proc.name));
}

void
result_preview(const struct targets *targets, const struct options *opt)
{
	struct json json;

	if (!opt->json) {
		for (size_t i = 0; !opt->quiet && i < targets->count; i++)
			preview_print(&targets->at[i]);
		return;
	}
	document_open(&json);
	ARRAY_FOREACH(target, targets) {
		entry_open(&json, target);
		tree_json(&target->members, NULL, &json, "members");
		json_close(&json, '}');
	}
	document_close(&json);
}

static void
line_print(const struct task *task, bool quiet)
{
	char line[1024], survivors[768], safe[4 * sizeof(line)];

	snprintf(line, sizeof(line), "%s: %d stopped, %d killed; scope %s",
	    task->label, stop_count(&task->stop), task->stop.killed,
	    scopes[task->scope]);
	if (task->scope == SCOPE_FAILED)
		text_append(line, sizeof(line), "; still running: %s",
		    stop_describe(&task->stop, survivors, sizeof(survivors)));
	if (!quiet)
		puts(text_escape(safe, sizeof(safe), line));
	else if (task->scope == SCOPE_FAILED)
		msg_warn("%s", line);
}

void
result_print(const struct tasks *tasks, const struct options *opt)
{
	struct json json;

	if (!opt->json) {
		ARRAY_FOREACH(task, tasks)
			line_print(task, opt->quiet);
		return;
	}
	document_open(&json);
	ARRAY_FOREACH(task, tasks) {
		entry_open(&json, task->target);
		json_string(&json, "scope", scopes[task->scope]);
		stop_json(&task->stop, &json);
		json_close(&json, '}');
	}
	document_close(&json);
}
