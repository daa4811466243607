/*
 * The descriptor on which a server speaks to us: that of --ready fd:N, or
 * PG_CONTROL_FD with the cooperative protocol, a word a line.
 */
#pragma once

#include "base/clock.h"
#include "reader.h"

enum word {
	WORD_NONE,
	WORD_HELLO,
	WORD_DRAINED,
	WORD_SEALED,
	WORD_READY,
	WORD_RESUMED,
	WORD_ALIVE
};

struct channel {
	struct reader reader;
	bool spoke;	   /* it has written a whole line */
	enum word awaited; /* WORD_NONE once it has been said */
	msec_t heard;
};

/* Returns the word in this line, or WORD_NONE. */
enum word word_parse(const char *line);

/* Sends the order, unless it is null, and begins to wait for the answer. */
void channel_ask(struct channel *, const char *order, enum word answer);

void channel_read(struct channel *);

/* Returns when the server will have been silent for too long. */
msec_t channel_deadline(const struct channel *);

/* Says what it has failed to say, as in "did not say hello in time". */
void channel_explain(const struct channel *, char *text, size_t size);
