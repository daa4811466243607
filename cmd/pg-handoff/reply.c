#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/json.h"
#include "base/text.h"
#include "phases.h"
#include "reply.h"

struct reply {
	struct json json;
	char *bytes;
	size_t length;
	char line[4 * REASON_SIZE];
	const char *joint; /* what goes before the next item of a list */
};

#define SAY(reply, ...) \
	text_append((reply)->line, sizeof((reply)->line), __VA_ARGS__)

static bool
reply_open(struct reply *reply)
{
	*reply = (struct reply){};
	if ((reply->json.out = open_memstream(&reply->bytes, &reply->length)) ==
	    nullptr)
		return false;
	fputs("json ", reply->json.out);
	json_open(&reply->json, nullptr, '{');
	return true;
}

static void
reply_send(struct reply *reply, int fd, int status)
{
	char safe[4 * sizeof(reply->line)];

	json_close(&reply->json, '}');
	fprintf(reply->json.out, "text %s\nexit %d\n",
	    text_escape(safe, sizeof(safe), reply->line), status);
	if (fclose(reply->json.out) == 0)
		send(fd, reply->bytes, reply->length, MSG_NOSIGNAL);
	free(reply->bytes);
}

void
reply_phase(int fd, const struct swap *swap)
{
	char line[64];
	const int length = snprintf(line, sizeof(line), "phase %d %s\n",
	    clock_timeout(swap->deadline), phase_name(swap));

	if (fd != -1)
		send(fd, line, (size_t)length, MSG_NOSIGNAL);
}

static void
address_add(const char *text, void *context)
{
	struct reply *reply = context;

	json_string(&reply->json, nullptr, text);
	SAY(reply, "%s%s", reply->joint, text);
	reply->joint = ", ";
}

static void
problem_add(const char *text, void *context)
{
	struct reply *reply = context;

	json_string(&reply->json, nullptr, text);
	SAY(reply, "; but %s", text);
}

static void
problems_add(struct reply *reply, const struct swap *swap)
{
	json_open(&reply->json, "problems", '[');
	if (swap != nullptr)
		service_each_problem(swap->spawner.service, problem_add, reply);
	json_close(&reply->json, ']');
}

/* Adds who serves, to the line too if asked.  Returns false if nothing does. */
static bool
serving_add(struct reply *reply, const struct swap *swap, bool said)
{
	const struct generation *serving = swap != nullptr &&
		swap->incumbent != nullptr &&
		generation_is_alive(swap->incumbent) ?
	    swap->incumbent :
	    nullptr;

	json_positive(&reply->json, "generation",
	    serving != nullptr ? serving->number : 0);
	json_positive(&reply->json, "pid",
	    serving != nullptr ? serving->command.pid : 0);
	json_string(&reply->json, "program",
	    swap != nullptr ? swap->releases.good.real : nullptr);
	json_string(&reply->json, "directory",
	    swap != nullptr ? swap->releases.good.directory : nullptr);
	if (said && serving != nullptr)
		SAY(reply, "generation %u (pid %d) is serving", serving->number,
		    serving->command.pid);
	else if (said)
		SAY(reply, "nothing is serving");
	return serving != nullptr;
}

static void
release_say(struct reply *reply, const struct release *release)
{
	SAY(reply, ", from %.1000s in %.1000s", release->real,
	    release->directory);
}

void
reply_outcome(int fd, const struct swap *swap, enum outcome outcome,
    const char *reason)
{
	static const struct {
		const char *key, *words;
		int status;
	} outcomes[] = {
		[OUTCOME_COMMITTED] = { "committed", "committed: ", 0 },
		[OUTCOME_ROLLED_BACK] = { "rolled-back",
		    "rolled back: ", EXIT_FAILED },
		[OUTCOME_FAILED] = { "failed", "failed: ", EXIT_FAILED },
		[OUTCOME_REFUSED] = { "refused", "refused: ", EXIT_REFUSED },
		[OUTCOME_BUSY] = { "busy", "busy: ", EXIT_REFUSED },
		[OUTCOME_STOPPED] = { "stopped", "stopped: ", 0 },
	};
	const int status = outcomes[outcome].status;
	struct reply reply;

	if (fd == -1 || !reply_open(&reply))
		return;
	json_string(&reply.json, "outcome", outcomes[outcome].key);
	json_string(&reply.json, "reason", status != 0 ? reason : nullptr);
	SAY(&reply, "%s%s%s", outcomes[outcome].words,
	    status != 0 ? reason : "", status == EXIT_FAILED ? "; " : "");
	if (serving_add(&reply, swap, status != EXIT_REFUSED) &&
	    status != EXIT_REFUSED)
		release_say(&reply, &swap->releases.good);
	problems_add(&reply, swap);
	reply_send(&reply, fd, status);
}

void
reply_query(int fd, const struct swap *swap)
{
	const int draining = generations_count(&swap->spawner.generations,
	    swap->incumbent, swap->successor, false);
	const char *reverted = swap->releases.reverted;
	struct reply reply;

	if (!reply_open(&reply))
		return;
	SAY(&reply, "%s: ", phase_name(swap));
	json_string(&reply.json, "state", phase_name(swap));
	const bool serving = serving_add(&reply, swap, true);

	json_bool(&reply.json, "ready", serving && swap->incumbent->ready);
	json_number(&reply.json, "supervisor", getpid());
	json_number(&reply.json, "draining", draining);
	json_string(&reply.json, "reverted",
	    reverted[0] != '\0' ? reverted : nullptr);
	json_open(&reply.json, "listens", '[');
	reply.joint = " on ";
	service_each_address(swap->spawner.service, address_add, &reply);
	json_close(&reply.json, ']');
	if (serving)
		release_say(&reply, &swap->releases.good);
	if (serving && !swap->incumbent->ready)
		SAY(&reply, "; it was never seen ready");
	if (reverted[0] != '\0')
		SAY(&reply, "; %s", reverted);
	problems_add(&reply, swap);
	if (draining > 0)
		SAY(&reply, "; %d draining", draining);
	reply_send(&reply, fd, 0);
}
