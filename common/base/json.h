/*
 * A JSON writer.  A key is a plain word, or null at the top and inside
 * arrays. Output is valid UTF-8: a stray byte becomes U+FFFD.  The top value
 * ends its line.
 */
#pragma once

#include <stdio.h>

struct json {
	FILE *out;
	int depth;
	bool comma;
};

/* These begin and end an object or an array. */
void json_open(struct json *, const char *key, char bracket);
void json_close(struct json *, char bracket);

/* Each writes one value: null for no text, or in json_positive() below 1. */
void json_string(struct json *, const char *key, const char *value);
void json_number(struct json *, const char *key, long long value);
void json_positive(struct json *, const char *key, long long value);
void json_seconds(struct json *, const char *key, long long milliseconds);
void json_bool(struct json *, const char *key, bool value);
void json_null(struct json *, const char *key);
