#include "base/json.h"
#include "base/text.h"

static void
quote(FILE *out, const char *s)
{
	const char *plain = s;

	fputc('"', out);
	while (*s != '\0') {
		uint32_t code;
		size_t length = text_decode(s, &code);

		if (length > 0 && code != '"' && code != '\\' &&
		    !text_is_control(code)) {
			s += length;
			continue;
		}
		fwrite(plain, 1, (size_t)(s - plain), out);
		if (length == 0)
			fputs("\\ufffd", out);
		else if (text_is_control(code))
			fprintf(out, "\\u%04x", code);
		else
			fprintf(out, "\\%c", *s);
		plain = s += length > 0 ? length : 1;
	}
	fputs(plain, out);
	fputc('"', out);
}

static void
value_begin(struct json *json, const char *key)
{
	if (json->comma)
		fputs(", ", json->out);
	if (key != nullptr) {
		fputc('"', json->out);
		fputs(key, json->out);
		fputs("\": ", json->out);
	}
	json->comma = true;
}

void
json_open(struct json *json, const char *key, char bracket)
{
	value_begin(json, key);
	fputc(bracket, json->out);
	json->comma = false;
	json->depth++;
}

void
json_close(struct json *json, char bracket)
{
	fputc(bracket, json->out);
	json->comma = --json->depth > 0;
	if (json->depth == 0)
		fputc('\n', json->out);
}

void
json_string(struct json *json, const char *key, const char *value)
{
	value_begin(json, key);
	if (value == nullptr)
		fputs("null", json->out);
	else
		quote(json->out, value);
}

void
json_number(struct json *json, const char *key, long long value)
{
	value_begin(json, key);
	fprintf(json->out, "%lld", value);
}

void
json_positive(struct json *json, const char *key, long long value)
{
	if (value > 0)
		json_number(json, key, value);
	else
		json_null(json, key);
}

void
json_seconds(struct json *json, const char *key, long long milliseconds)
{
	json_number(json, key, milliseconds / 1000);
	fprintf(json->out, ".%03lld", milliseconds % 1000);
}

void
json_bool(struct json *json, const char *key, bool value)
{
	value_begin(json, key);
	fputs(value ? "true" : "false", json->out);
}

void
json_null(struct json *json, const char *key)
{
	json_string(json, key, nullptr);
}
