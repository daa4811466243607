#include <sys/socket.h>

#include <stdio.h>
#include <strings.h>

#include "base/array.h"
#include "base/parse.h"
#include "channel.h"

static constexpr msec_t LIVENESS = 10 * SECOND;

static const char *const words[] = {
	[WORD_NONE] = "",
	[WORD_HELLO] = "hello",
	[WORD_DRAINED] = "drained",
	[WORD_SEALED] = "sealed",
	[WORD_READY] = "ready",
	[WORD_RESUMED] = "resumed",
	[WORD_ALIVE] = "alive",
};

enum word
word_parse(const char *line)
{
	char word[16];

	if (parse_word(line, word, sizeof(word)) == 0)
		for (size_t i = 0; i < LENGTH(words); i++)
			if (strcasecmp(word, words[i]) == 0)
				return (enum word)i;
	return WORD_NONE;
}

/* A few bytes always fit, unless the peer is gone or has stopped reading. */
void
channel_ask(struct channel *channel, const char *order, enum word answer)
{
	char line[16];
	const int length = snprintf(line, sizeof(line), "%s\n", order ?: "");

	channel->awaited = answer;
	channel->heard = clock_now();
	if (order != nullptr &&
	    send(channel->reader.fd, line, (size_t)length, MSG_NOSIGNAL) !=
		length)
		reader_close(&channel->reader);
}

/* A word that is not awaited is the late answer to a phase that timed out. */
void
channel_read(struct channel *channel)
{
	char line[LINE_SIZE];
	enum line result;

	reader_fill(&channel->reader);
	while ((result = reader_next(&channel->reader, line)) != LINE_NONE) {
		const enum word word =
		    result == LINE_WHOLE ? word_parse(line) : WORD_NONE;

		channel->spoke |= result == LINE_WHOLE;
		if (word != WORD_NONE)
			channel->heard = clock_now();
		if (word == channel->awaited)
			channel->awaited = WORD_NONE;
	}
}

msec_t
channel_deadline(const struct channel *channel)
{
	return channel->heard + LIVENESS;
}

void
channel_explain(const struct channel *channel, char *text, size_t size)
{
	snprintf(text, size, "did not say %s%s", words[channel->awaited],
	    clock_passed(channel_deadline(channel)) ? ", nor alive, for 10s" :
						      " in time");
}
