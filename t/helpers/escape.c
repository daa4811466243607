/* For each string on stdin, ended by a NUL: a line of JSON, and one of text. */
#include <stdio.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/text.h"

int
main(void)
{
	struct json json = { .out = stdout };
	char *bytes = nullptr, shown[1024];
	size_t size = 0;

	while (getdelim(&bytes, &size, '\0', stdin) != -1) {
		json_open(&json, nullptr, '[');
		json_string(&json, nullptr, bytes);
		json_close(&json, ']');
		puts(text_escape(shown, sizeof(shown), bytes));
	}
	free(bytes);
	return 0;
}
