/* Reading the JSON that our own programs write. */
#pragma once

/* Returns the text from the first value with this key on; or "". */
const char *field_find(const char *json, const char *key);

/* Does that text begin so?  The JSON may be null. */
bool field_is(const char *json, const char *key, const char *value);
