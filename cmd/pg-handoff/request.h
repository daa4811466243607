/*
 * The lines on the control socket.  A request is "query", "swap [PROGRAM]",
 * "rollback" or "stop".  Its answer is in lines that the client prints:
 *
 *	phase MS NAME	a swap has moved on, for at most MS (-1: no limit)
 *	json DOCUMENT	the answer for -J
 *	text LINE	and for people
 *	exit STATUS	the end
 */
#pragma once

#include "base/clock.h"

constexpr msec_t REQUEST_TIME = 10 * SECOND;

enum verb { VERB_NONE, VERB_QUERY, VERB_SWAP, VERB_ROLLBACK, VERB_STOP };

/* Returns the word of a request, which is also its option. */
const char *verb_name(enum verb);

/* Returns the verb of a line, or VERB_NONE.  Sets file to a program or null. */
enum verb request_parse(const char *line, const char **file);
