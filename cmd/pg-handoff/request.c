#include <string.h>

#include "base/array.h"
#include "request.h"

static const char *const names[] = {
	[VERB_QUERY] = "query",
	[VERB_SWAP] = "swap",
	[VERB_ROLLBACK] = "rollback",
	[VERB_STOP] = "stop",
};

const char *
verb_name(enum verb verb)
{
	return names[verb];
}

enum verb
request_parse(const char *line, const char **file)
{
	*file = strncmp(line, "swap /", 6) == 0 ? line + 5 : nullptr;
	for (enum verb verb = VERB_QUERY; verb < LENGTH(names); verb++)
		if (strcmp(line, names[verb]) == 0)
			return verb;
	return *file != nullptr ? VERB_SWAP : VERB_NONE;
}
