/* The cooperative protocol: a word a line, on PG_CONTROL_FD. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/parse.h"
#include "handoff.h"

#define LIVENESS (10 * SECOND)

static const char *const words[] = { [WORD_NONE] = "",
	[WORD_HELLO] = "hello",
	[WORD_DRAINED] = "drained",
	[WORD_SEALED] = "sealed",
	[WORD_READY] = "ready",
	[WORD_RESUMED] = "resumed",
	[WORD_ALIVE] = "alive" };

enum word
coop_parse(const char *line)
{
	char word[16];

	if (parse_word(line, word, sizeof(word)) == 0)
		for (size_t i = 0; i < LENGTH(words); i++)
			if (strcasecmp(word, words[i]) == 0)
				return (enum word)i;
	return WORD_NONE;
}

void
coop_expect(struct generation *generation, enum word word)
{
	generation->awaited = word;
	generation->heard = clock_now();
}

/* A few bytes always fit, unless the peer is gone or has stopped reading. */
void
coop_say(struct generation *generation, const char *word, enum word answer)
{
	char line[16];
	const int length = snprintf(line, sizeof(line), "%s\n", word);

	coop_expect(generation, answer);
	if (send(generation->channel.fd, line, (size_t)length, MSG_NOSIGNAL) !=
	    length)
		reader_close(&generation->channel);
}

/* A word that is not awaited is the late answer to a phase that timed out. */
void
coop_read(struct generation *generation)
{
	char line[REQUEST_MAX];
	enum line result;

	reader_fill(&generation->channel);
	while ((result = reader_next(&generation->channel, line)) !=
	    LINE_NONE) {
		const enum word word =
		    result == LINE_WHOLE ? coop_parse(line) : WORD_NONE;

		if (word != WORD_NONE)
			generation->heard = clock_now();
		if (word == generation->awaited)
			generation->awaited = WORD_NONE;
	}
}

bool
coop_is_lost(const struct generation *generation)
{
	return generation->ended || generation->channel.fd == -1;
}

msec_t
coop_deadline(const struct generation *generation)
{
	return generation->heard + LIVENESS;
}

bool
coop_overdue(const struct generation *generation, msec_t deadline, char *why,
    size_t size)
{
	const bool silent = clock_passed(coop_deadline(generation));

	snprintf(why, size, "generation %u did not say %s%s",
	    generation->number, words[generation->awaited],
	    silent ? ", nor alive, for 10s" : " in time");
	return silent || clock_passed(deadline);
}
