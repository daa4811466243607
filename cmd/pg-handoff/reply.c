/*
 * Answers to a client, in lines that it prints as they are:
 *
 *	phase MS NAME	a swap has moved on, for at most MS (-1: no limit)
 *	json DOCUMENT	the answer for -J
 *	text LINE	and for people
 *	exit STATUS	the end
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/json.h"
#include "base/text.h"
#include "handoff.h"

struct reply {
	struct json json;
	char *bytes;
	size_t length;
};

static bool
reply_open(struct reply *reply)
{
	*reply = (struct reply){ 0 };
	if ((reply->json.out = open_memstream(&reply->bytes, &reply->length)) ==
	    NULL)
		return false;
	fputs("json ", reply->json.out);
	json_open(&reply->json, NULL, '{');
	return true;
}

static void
reply_text(struct reply *reply, const char *line)
{
	char safe[4 * REASON_SIZE];

	fprintf(reply->json.out, "text %s\n",
	    text_escape(safe, sizeof(safe), line));
}

/* What a client has no room for is lost to it alone. */
static void
reply_send(struct reply *reply, int fd, int status)
{
	fprintf(reply->json.out, "exit %d\n", status);
	if (fclose(reply->json.out) == 0)
		send(fd, reply->bytes, reply->length, MSG_NOSIGNAL);
	free(reply->bytes);
}

void
reply_phase(const struct handoff *h)
{
	char line[64];

	if (h->control.waiter != -1)
		send(h->control.waiter, line,
		    (size_t)snprintf(line, sizeof(line), "phase %d %s\n",
			clock_timeout(h->deadline), swap_phase(h)),
		    MSG_NOSIGNAL);
}

static void
serving_describe(const struct handoff *h, struct json *json, char *line,
    size_t size)
{
	const struct generation *serving = h != NULL && h->incumbent != NULL &&
		generation_is_alive(h->incumbent) ?
	    h->incumbent :
	    NULL;

	json_positive(json, "generation",
	    serving != NULL ? serving->number : 0);
	json_positive(json, "pid",
	    serving != NULL ? serving->job.record.command : 0);
	if (serving != NULL)
		text_append(line, size, "generation %u (pid %d) is serving",
		    serving->number, serving->job.record.command);
	else
		text_append(line, size, "nothing is serving");
}

/* With no h, the client learns nothing about the server. */
void
reply_outcome(const struct handoff *h, int fd, enum outcome outcome,
    const char *reason)
{
	static const struct {
		const char *key, *words;
		int status;
	} outcomes[] = { [OUTCOME_COMMITTED] = { "committed", "committed", 0 },
		[OUTCOME_ROLLED_BACK] = { "rolled-back", "rolled back",
		    EXIT_FAILED },
		[OUTCOME_FAILED] = { "failed", "failed", EXIT_FAILED },
		[OUTCOME_REFUSED] = { "refused", "refused", EXIT_REFUSED },
		[OUTCOME_BUSY] = { "busy", "busy", EXIT_REFUSED } };
	char serving[80] = "", line[REASON_SIZE];
	struct reply reply;

	if (!reply_open(&reply))
		return;
	json_string(&reply.json, "outcome", outcomes[outcome].key);
	json_string(&reply.json, "reason", reason);
	serving_describe(h, &reply.json, serving, sizeof(serving));
	json_close(&reply.json, '}');
	snprintf(line, sizeof(line), "%s: %.880s", outcomes[outcome].words,
	    reason ?: serving);
	if (outcomes[outcome].status == EXIT_FAILED)
		text_append(line, sizeof(line), "; %s", serving);
	reply_text(&reply, line);
	reply_send(&reply, fd, outcomes[outcome].status);
}

void
reply_query(const struct handoff *h, int fd)
{
	char line[REASON_SIZE] = "", address[ADDRESS_SIZE];
	const struct generation *generation;
	struct reply reply;
	int draining = 0;

	if (!reply_open(&reply))
		return;
	TAILQ_FOREACH(generation, &h->generations, link)
		draining += generation != h->incumbent &&
		    generation != h->successor && !generation->gone;
	text_append(line, sizeof(line), "%s: ", swap_phase(h));
	json_string(&reply.json, "state", swap_phase(h));
	serving_describe(h, &reply.json, line, sizeof(line));
	json_string(&reply.json, "program", h->previous.real);
	json_bool(&reply.json, "ready",
	    h->incumbent != NULL && !h->incumbent->unready);
	json_number(&reply.json, "supervisor", h->pid);
	json_number(&reply.json, "draining", draining);
	json_open(&reply.json, "listens", '[');
	ARRAY_FOREACH(slot, &h->sockets.slots) {
		json_string(&reply.json, NULL,
		    address_format(&slot->address, address));
		text_append(line, sizeof(line), "%s%s",
		    slot == h->sockets.slots.at ? " on " : ", ", address);
	}
	json_close(&reply.json, ']');
	json_close(&reply.json, '}');
	if (h->incumbent != NULL && h->incumbent->unready)
		text_append(line, sizeof(line), "; it was never seen ready");
	if (draining > 0)
		text_append(line, sizeof(line), "; %d draining", draining);
	reply_text(&reply, line);
	reply_send(&reply, fd, 0);
}
