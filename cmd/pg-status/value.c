#include <bsd/pwd.h>
#include <bsd/stdlib.h>
#include <string.h>

#include "base/array.h"
#include "need.h"
#include "value.h"

static void
bytes_print(FILE *out, int64_t bytes)
{
	char text[5];

	humanize_number(text, sizeof(text), bytes, "", HN_AUTOSCALE,
	    HN_B | HN_NOSPACE | HN_DECIMAL);
	fputs(text, out);
}

static void
duration_print(FILE *out, msec_t duration)
{
	const long long s = duration / SECOND, m = s / 60, h = m / 60,
			d = h / 24;

	if (m == 0)
		fprintf(out, "%llds", s);
	else if (h == 0)
		fprintf(out, "%lldm", m);
	else if (d < 2)
		fprintf(out, "%lldh", h);
	else
		fprintf(out, "%lldd", d);
}

static void
cpu_print(FILE *out, msec_t time)
{
	if (time < 10 * SECOND)
		fprintf(out, "%d.%ds", (int)(time / SECOND),
		    (int)(time % SECOND / 100));
	else
		duration_print(out, time);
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
	if (listener->namespace != 0)
		fputs("(netns)", out);
}

static void
listeners_print(FILE *out, const struct listeners *listeners, bool partial)
{
	ARRAY_FOREACH(listener, listeners) {
		fputs(listener == listeners->at ? "" : ",", out);
		address_print(out, listener);
	}
	if (listeners->count == 0)
		fputs(partial ? "?" : "-", out);
	else if (partial)
		fputs(",?", out);
	free(listeners->at);
}

static void
arguments_print(FILE *out, const struct answer *arguments, const char *name)
{
	const char *words = arguments != nullptr ? arguments->data : "";
	size_t length = arguments != nullptr ? arguments->size : 0;

	/* A process that has rewritten its title pads it with NULs. */
	while (length > 0 && words[length - 1] == '\0')
		length--;
	if (length == 0)
		fprintf(out, "[%s]", name);
	for (size_t i = 0; i < length; i++)
		putc_unlocked(words[i] ?: ' ', out);
}

static void
value_print(FILE *out, struct value value)
{
	switch (value.type) {
	case VALUE_NONE:
	case VALUE_UNKNOWN:
		fputs(value.type == VALUE_NONE ? "-" : "?", out);
		break;
	case VALUE_TEXT:
		fputs(value.text, out);
		break;
	case VALUE_FLAG:
	case VALUE_NUMBER:
		fprintf(out, "%lld", (long long)value.number);
		break;
	case VALUE_USER:
		fputs(user_from_uid((uid_t)value.number, 0), out);
		break;
	case VALUE_BYTES:
		bytes_print(out, value.number);
		break;
	case VALUE_AGE:
		duration_print(out, value.number);
		break;
	case VALUE_CPU:
		cpu_print(out, value.number);
		break;
	case VALUE_LISTENERS:
		listeners_print(out, &value.listeners, value.partial);
		break;
	case VALUE_ARGUMENTS:
		arguments_print(out, value.arguments, value.name);
	}
}

/* To open a stream costs more than to print a cell, so one serves them all. */
const char *
value_text(struct value value)
{
	static FILE *out;
	static char *text;
	static size_t length;

	need(out != nullptr ||
	    (out = open_memstream(&text, &length)) != nullptr);
	need(fseek(out, 0, SEEK_SET) == 0);
	value_print(out, value);
	need(fputc('\0', out) != EOF && fflush(out) == 0 && !ferror(out));
	return text;
}

static void
listeners_json(const struct listeners *listeners, struct json *json,
    const char *key)
{
	static const char *const protocols[] = { [PROTOCOL_TCP] = "tcp",
		[PROTOCOL_UDP] = "udp",
		[PROTOCOL_UNIX] = "unix" };

	json_open(json, key, '[');
	ARRAY_FOREACH(listener, listeners) {
		json_open(json, nullptr, '{');
		json_string(json, "proto", protocols[listener->protocol]);
		json_string(json, "address", listener->address);
		json_positive(json, "port", listener->port);
		json_positive(json, "pid", listener->pid);
		json_positive(json, "netns", (long long)listener->namespace);
		json_close(json, '}');
	}
	json_close(json, ']');
	free(listeners->at);
}

static void
arguments_json(const struct answer *arguments, struct json *json,
    const char *key)
{
	const char *word = arguments->data, *end = word + arguments->size;

	json_open(json, key, '[');
	for (; word < end; word += strlen(word) + 1)
		json_string(json, nullptr, word);
	json_close(json, ']');
}

void
value_json(struct value value, struct json *json, const char *key)
{
	switch (value.type) {
	case VALUE_NONE:
	case VALUE_UNKNOWN:
		json_null(json, key);
		break;
	case VALUE_TEXT:
		json_string(json, key, value.text);
		break;
	case VALUE_FLAG:
		json_bool(json, key, value.number != 0);
		break;
	case VALUE_NUMBER:
	case VALUE_USER:
	case VALUE_BYTES:
		json_number(json, key, value.number);
		break;
	case VALUE_AGE:
		json_number(json, key, value.number / SECOND);
		break;
	case VALUE_CPU:
		json_seconds(json, key, value.number);
		break;
	case VALUE_LISTENERS:
		if (value.listeners.count == 0 && value.partial)
			json_null(json, key);
		else
			listeners_json(&value.listeners, json, key);
		break;
	case VALUE_ARGUMENTS:
		if (value.arguments == nullptr)
			json_null(json, key);
		else
			arguments_json(value.arguments, json, key);
	}
}
