#include <stdio.h>
#include <string.h>

#include "field.h"

/* Quotes inside a JSON string are escaped, so a key cannot be mistaken. */
const char *
field_find(const char *json, const char *key)
{
	char label[32];
	const int length = snprintf(label, sizeof(label), "\"%s\": ", key);
	const char *found = strstr(json ?: "", label);

	return found != nullptr ? found + length : "";
}

bool
field_is(const char *json, const char *key, const char *value)
{
	return strncmp(field_find(json, key), value, strlen(value)) == 0;
}
