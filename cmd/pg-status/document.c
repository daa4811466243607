#include "document.h"
#include "base/array.h"

static void
fields_print(struct json *json, const struct row *row)
{
	ARRAY_FOREACH(column, &columns) {
		const char *key = row->member != nullptr ? column->member_key :
							   column->target_key;

		if (key != nullptr)
			value_json(column->get(row), json, key);
	}
}

static void
target_print(struct json *json, struct row row)
{
	json_open(json, nullptr, '{');
	fields_print(json, &row);
	json_open(json, "members", '[');
	ARRAY_FOREACH(member, &row.target->members) {
		row.member = member;
		json_open(json, nullptr, '{');
		fields_print(json, &row);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

void
document_print(const struct row *rows, size_t count)
{
	struct json json = { .out = stdout };

	json_open(&json, nullptr, '{');
	json_open(&json, "jobs", '[');
	for (size_t i = 0; i < count; i++)
		target_print(&json, rows[i]);
	json_close(&json, ']');
	json_close(&json, '}');
}
