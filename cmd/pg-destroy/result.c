#include <stdio.h>

#include "base/array.h"
#include "base/msg.h"
#include "base/text.h"
#include "result.h"

static const char *const scopes[] = {
	[SCOPE_JOB] = "job", [SCOPE_TREE] = "tree", [SCOPE_FAILED] = "failed"
};

static void
entry_open(struct json *json, const struct target *target)
{
	json_open(json, nullptr, '{');
	json_string(json, "id",
	    target_is_job(target) ? target->job.record.id : nullptr);
	json_string(json, "name", job_name(&target->job));
	json_string(json, "kind", target_kind_name(target));
	json_positive(json, "pid", target->pid);
}

static void
document_open(struct json *json)
{
	*json = (struct json){ .out = stdout };
	json_open(json, nullptr, '{');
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
	char label[TARGET_LABEL_SIZE], safe[4 * sizeof(label)];

	target_label(target, label);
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
		tree_json(&target->members, nullptr, &json, "members");
		json_close(&json, '}');
	}
	document_close(&json);
}

static void
line_print(const struct task *task, bool quiet)
{
	char line[1024], survivors[768], safe[4 * sizeof(line)];

	snprintf(line, sizeof(line), "%s: %d stopped, %d killed; scope %s",
	    task->label, stop_count(&task->ending.stop),
	    task->ending.stop.killed, scopes[task->ending.scope]);
	if (task->ending.scope == SCOPE_FAILED)
		text_append(line, sizeof(line), "; still running: %s",
		    stop_describe(&task->ending.stop, survivors,
			sizeof(survivors)));
	if (!quiet)
		puts(text_escape(safe, sizeof(safe), line));
	else if (task->ending.scope == SCOPE_FAILED)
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
		json_string(&json, "scope", scopes[task->ending.scope]);
		stop_json(&task->ending.stop, &json);
		json_close(&json, '}');
	}
	document_close(&json);
}
