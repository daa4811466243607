/* What a column holds for one row, and how the table and JSON show it. */
#pragma once

#include "base/json.h"
#include "proc/listener.h"
#include "proc/parallel.h"

enum value_type {
	VALUE_NONE,    /* there is none: "-", or null */
	VALUE_UNKNOWN, /* we may not know it: "?", or null */
	VALUE_TEXT,
	VALUE_FLAG,
	VALUE_NUMBER,
	VALUE_USER,
	VALUE_BYTES,
	VALUE_AGE, /* in milliseconds, as is the next */
	VALUE_CPU,
	VALUE_LISTENERS,
	VALUE_ARGUMENTS,
};

struct value {
	enum value_type type;
	union {
		const char *text;
		int64_t number;
		struct {
			struct listeners listeners; /* owned by the value */
			bool partial; /* there may be more than we can see */
		};
		struct {
			const struct answer *arguments; /* null if unknown */
			const char *name; /* stands in if there are none */
		};
	};
};

/* Both use the value up.  The text is not escaped, and lasts until the next. */
const char *value_text(struct value);
void value_json(struct value, struct json *, const char *key);
