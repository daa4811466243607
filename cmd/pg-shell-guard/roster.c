#include <sys/param.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/msg.h"
#include "base/text.h"
#include "duration.h"
#include "member_argv.h"
#include "roster.h"

enum { WORDS_SIZE = 81, INDENT_MAX = 10 };

static int
parent_compare(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return a->proc.ppid != b->proc.ppid ? a->proc.ppid - b->proc.ppid :
					      proc_compare(&a->proc, &b->proc);
}

/* Pushes the children of an entry, so that the oldest is on top. */
static void
children_push(struct roster *stack, const struct roster *by_parent,
    struct entry parent)
{
	const struct entry key = { .proc.ppid = parent.proc.pid + 1 };
	size_t end = array_seek(&key, by_parent->at, by_parent->count,
	    sizeof(key), parent_compare);

	while (end > 0 && by_parent->at[--end].proc.ppid == parent.proc.pid) {
		struct entry child = by_parent->at[end];

		child.depth = parent.depth + 1;
		ARRAY_PUSH(stack, child);
	}
}

/* Appends the fresh entries, depth first. */
static void
entries_arrange(struct roster *roster, struct roster *fresh,
    const struct pidset *pids)
{
	struct roster stack = {};

	if (fresh->count > 0)
		qsort(fresh->at, fresh->count, sizeof(*fresh->at),
		    parent_compare);
	for (size_t i = fresh->count; i > 0; i--)
		if (!pidset_has(pids, fresh->at[i - 1].proc.ppid))
			ARRAY_PUSH(&stack, fresh->at[i - 1]);
	while (stack.count > 0) {
		const struct entry entry = stack.at[--stack.count];

		ARRAY_PUSH(roster, entry);
		children_push(&stack, fresh, entry);
	}
	free(stack.at);
}

static void
entries_complete(struct entry entries[], size_t count)
{
	struct answer *answers = calloc(count + 1, sizeof(*answers));
	struct pids pids = {};

	for (size_t i = 0; answers != nullptr && i < count; i++)
		if (ARRAY_PUSH(&pids, entries[i].proc.pid) == -1)
			break;
	member_argv_read(&pids, answers);
	for (size_t i = 0; i < pids.count; i++)
		entries[i].arguments = answers[i];
	free(answers);
	free(pids.at);
}

void
roster_add(struct roster *roster, const struct tree *tree, bool whole)
{
	struct pidset old = {}, pids = {};
	struct roster fresh = {};
	const size_t first = roster->count;

	ARRAY_FOREACH(entry, roster)
		pidset_add(&old, entry->proc.pid);
	ARRAY_FOREACH(member, tree) {
		const struct entry entry = { .proc = member->proc,
			.age = proc_age(&member->proc) };

		if (!member->spared && !pidset_has(&old, entry.proc.pid) &&
		    ARRAY_PUSH(&fresh, entry) == 0)
			pidset_add(&pids, entry.proc.pid);
	}
	entries_arrange(roster, &fresh, &pids);

	const size_t added = roster->count - first;

	if (added > 0)
		entries_complete(roster->at + first,
		    whole ? added : MIN(added, ROSTER_SHOWN));
	pidset_free(&old);
	pidset_free(&pids);
	free(fresh.at);
}

void
roster_free(struct roster *roster)
{
	ARRAY_FOREACH(entry, roster)
		free(entry->arguments.data);
	free(roster->at);
	*roster = (struct roster){};
}

/* Returns its arguments as one line, cut short if need be; or else its name. */
static const char *
entry_words(const struct entry *entry, char words[WORDS_SIZE])
{
	const char *text = entry->arguments.data;
	size_t size = entry->arguments.size;

	while (size > 0 && text[size - 1] == '\0')
		size--;
	if (size == 0)
		return entry->proc.name;

	size_t length = size < WORDS_SIZE ? size : WORDS_SIZE - sizeof("...");

	/* Never in the middle of a UTF-8 character. */
	while (length > 0 && (text[length] & 0xc0) == 0x80)
		length--;
	for (size_t i = 0; i < length; i++)
		words[i] = text[i] != '\0' ? text[i] : ' ';
	stpcpy(words + length, length < size ? "..." : "");
	return words;
}

const char *
roster_describe(const struct roster *roster, size_t first,
    char text[ROSTER_TEXT])
{
	char words[WORDS_SIZE];

	text[0] = '\0';
	for (size_t i = first;
	    text_list_next(text, ROSTER_TEXT, i - first, roster->count - first);
	    i++)
		text_append(text, ROSTER_TEXT, "%s (%d)",
		    entry_words(&roster->at[i], words), roster->at[i].proc.pid);
	return text;
}

static msec_t
entry_cpu(const struct entry *entry)
{
	return entry->proc.cpu * SECOND / sysconf(_SC_CLK_TCK);
}

void
roster_log(const struct roster *roster)
{
	char words[WORDS_SIZE], age[DURATION_SIZE], cpu[DURATION_SIZE];

	msg_log("%7s STATE %7s %7s  COMMAND", "PID", "AGE", "CPU");
	for (size_t i = 0; i < MIN(roster->count, ROSTER_SHOWN); i++) {
		const struct entry *entry = &roster->at[i];

		msg_log("%7d %-5c %7s %7s  %*s%s", entry->proc.pid,
		    entry->proc.state, duration_format(entry->age, age),
		    duration_format(entry_cpu(entry), cpu),
		    2 * MIN(entry->depth, INDENT_MAX), "",
		    entry_words(entry, words));
	}
	if (roster->count > ROSTER_SHOWN)
		msg_log("and %zu more", roster->count - ROSTER_SHOWN);
}

static void
arguments_json(const struct answer *arguments, struct json *json)
{
	const char *text = arguments->data;

	if (arguments->size == 0) {
		json_null(json, "argv");
		return;
	}
	json_open(json, "argv", '[');
	for (size_t at = 0; at < arguments->size; at += strlen(text + at) + 1)
		json_string(json, nullptr, text + at);
	json_close(json, ']');
}

void
roster_json(const struct roster *roster, struct json *json, const char *key)
{
	json_open(json, key, '[');
	ARRAY_FOREACH(entry, roster) {
		const struct proc *proc = &entry->proc;

		json_open(json, nullptr, '{');
		json_number(json, "pid", proc->pid);
		json_number(json, "ppid", proc->ppid);
		json_string(json, "name", proc->name);
		json_string(json, "state", (char[]){ proc->state, '\0' });
		json_seconds(json, "age", entry->age);
		json_seconds(json, "cpu", entry_cpu(entry));
		arguments_json(&entry->arguments, json);
		json_close(json, '}');
	}
	json_close(json, ']');
}
