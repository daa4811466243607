#include <sys/param.h>
#include <sys/wait.h>

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/parse.h"
#include "ready-knock.h"
#include "ready-watch.h"
#include "ready.h"

static constexpr msec_t LOOK_PAUSE_MAX = 20;
static constexpr msec_t PROBE_PAUSE = 50;
static constexpr msec_t PRUNE_PAUSE = 100;

/* A process that is executing or exiting is unreadable for a moment. */
enum { BLIND_LOOKS = 5 };

struct mode {
	const char *word; /* with a colon, if it takes an argument */
	bool (*parse)(struct readiness *, const char *argument);
	bool (*check)(struct trial *);
};

/* Notes why it is not ready.  Returns false. */
[[gnu::format(printf, 2, 3)]] static bool
not_yet(struct trial *trial, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(trial->seen, sizeof(trial->seen), format, args);
	va_end(args);
	return false;
}

/* Often at first, and seldom once nobody waits for the result. */
static void
pause_for(struct trial *trial, msec_t least, msec_t most)
{
	const msec_t age = clock_now() - trial->began;

	trial->next =
	    clock_after(age > trial->patience ? SECOND :
						MIN(least + age / 32, most));
}

static const struct service *
service_of(const struct trial *trial)
{
	return trial->spawner->service;
}

static bool
is_knockable(const struct entrance *entrance)
{
	return !entrance->shared && entrance->address.type == SOCK_STREAM;
}

static bool
knocks_check(struct trial *trial)
{
	char text[ADDRESS_SIZE];

	ARRAY_FOREACH(each, &trial->entrances) {
		if (!is_knockable(each) ||
		    inodes_have(&trial->accepting, each->inode))
			continue;
		if (trial->knocked != each->inode) {
			fd_close(trial->knock);
			trial->knock = -1;
			trial->knocked = each->inode;
		}
		if (!knock_step(&trial->knock, each->fd) ||
		    ARRAY_PUSH(&trial->accepting, each->inode) == -1)
			return not_yet(trial,
			    "it was not seen to accept on %s%s",
			    address_format(&each->address, text),
			    service_of(trial)->binds_itself ?
				"" :
				", a socket that it was given");
	}
	return true;
}

static void
look_finish(struct trial *trial)
{
	const struct sighting *sighting =
	    trial->look != nullptr ? errand_result(trial->look) : nullptr;

	if (sighting == nullptr)
		return;
	for (size_t i = 0; i < sighting->count; i++)
		if (sighting->at[i].seen)
			ARRAY_PUSH(&trial->accepting,
			    sighting->at[i].entrance.inode);
	trial->blind_looks = sighting->blind ? trial->blind_looks + 1 : 0;
	errand_drop(&trial->look);
	/* A look at a large server may take a fifth of the time at most. */
	trial->look_at =
	    clock_after(MAX(4 * (clock_now() - trial->look_at), 1));
}

/*
 * A socket that cannot be knocked on is watched.  A UDP port that a server has
 * bound beside its TCP ones may be for sending only, and so is left out.
 */
static bool
watches_check(struct trial *trial)
{
	struct entrances unseen = {};
	char text[ADDRESS_SIZE];
	bool has_tcp = false;

	look_finish(trial);
	ARRAY_FOREACH(each, &trial->entrances)
		has_tcp |= is_knockable(each);
	ARRAY_FOREACH(each, &trial->entrances)
		if (!is_knockable(each) &&
		    !(has_tcp && service_of(trial)->binds_itself) &&
		    !inodes_have(&trial->accepting, each->inode) &&
		    ARRAY_PUSH(&unseen, *each) == -1) {
			free(unseen.at);
			return false;
		}
	if (unseen.count == 0)
		return true;
	if (trial->look == nullptr && clock_passed(trial->look_at)) {
		trial->look_at = clock_now();
		trial->look = watch_start(&trial->generation->keeper, &unseen);
	}
	address_format(&unseen.at[0].address, text);
	free(unseen.at);
	/* READY=1 can come too early, so it decides only where we are blind. */
	if (trial->blind_looks >= BLIND_LOOKS)
		return trial->generation->notify.ready ||
		    not_yet(trial,
			"its processes cannot be inspected; try --ready notify or delay:D");
	return not_yet(trial,
	    "it was not seen to accept on %s%s; if it does, see --ready", text,
	    service_of(trial)->binds_itself ? "" :
					      ", a socket that it was given");
}

static bool
accepts_check(struct trial *trial)
{
	if (trial->entrances.count == 0)
		return not_yet(trial, "it listens on no port");
	return knocks_check(trial) && watches_check(trial);
}

static bool
auto_check(struct trial *trial)
{
	return accepts_check(trial) &&
	    (!trial->must_notify || trial->generation->notify.ready ||
		not_yet(trial,
		    "it did not send READY=1, as the last generation did; see --ready"));
}

static bool
notify_check(struct trial *trial)
{
	return trial->generation->notify.ready ||
	    not_yet(trial, "it did not send READY=1; see --ready");
}

static bool
fd_parse(struct readiness *readiness, const char *argument)
{
	long long fd = 0;
	const bool valid =
	    parse_number(argument, SOCKETS_FIRST, INT_MAX - 1, &fd) == 0;

	readiness->fd = (int)fd;
	return valid;
}

static bool
fd_check(struct trial *trial)
{
	return trial->generation->channel.spoke ||
	    not_yet(trial, "it wrote no line to its descriptor; see --ready");
}

static bool
delay_parse(struct readiness *readiness, const char *argument)
{
	return parse_duration(argument, &readiness->delay) == 0 &&
	    readiness->delay != NEVER;
}

static bool
delay_check(struct trial *trial)
{
	trial->next = trial->generation->started + trial->readiness->delay;
	return clock_passed(trial->next);
}

static bool
exec_parse(struct readiness *readiness, const char *argument)
{
	return (readiness->script = argument)[0] != '\0';
}

/*
 * The incumbent may be the one that answers: on a shared socket, by UDP, or
 * through a proxy.  So the generation must also be seen to accept.
 */
static bool
exec_check(struct trial *trial)
{
	const struct generation *probe = trial->probe;

	if (trial->entrances.count > 0 && !accepts_check(trial))
		return false;
	if (probe == nullptr && clock_passed(trial->probe_at))
		trial->probe = spawn_probe(trial->spawner, trial->release,
		    trial->generation, trial->readiness->script,
		    trial->may_trap ? TRAP_PROBE : TRAP_NONE);
	if (probe == nullptr || probe->stage < STAGE_ENDED)
		return trial->probe_at == 0 ?
		    not_yet(trial, "the probe has not finished") :
		    false;
	const int status = probe->status;

	generation_drop(&trial->probe, 0);
	pause_for(trial, PROBE_PAUSE, PROBE_PAUSE);
	trial->probe_at = trial->next;
	return status == 0 ||
	    not_yet(trial, "the probe did not succeed: status %d",
		WIFSIGNALED(status) ? 128 + WTERMSIG(status) :
				      WEXITSTATUS(status));
}

static bool
http_parse(struct readiness *readiness, const char *argument)
{
	return url_parse(&readiness->url, argument);
}

/* Keeps the entrances that the URL can mean. */
static size_t
http_targets(struct trial *trial)
{
	const int port = trial->readiness->url.port;
	size_t kept = 0;

	ARRAY_FOREACH(each, &trial->entrances)
		if (each->address.type == SOCK_STREAM &&
		    (port == 0 || address_port(&each->address) == port))
			trial->entrances.at[kept++] = *each;
	return trial->entrances.count = kept;
}

static bool
has_passed_before(const struct trial *trial, const struct entrance *target)
{
	ARRAY_FOREACH(each, &service_of(trial)->healthy)
		if (address_equal(&each->address, &target->address))
			return true;
	return false;
}

/*
 * Notes a result.  Returns false if it spoils the round.  One that does not is
 * no reason for a rollback while there are ports left to ask.
 */
static bool
http_note(struct trial *trial, int result, const struct entrance *target)
{
	const char *path = trial->readiness->url.path;
	const bool harmless = !has_passed_before(trial, target) &&
	    (result == HTTP_NO_ANSWER || (result > 0 && result < 500));
	char where[ADDRESS_SIZE + 8] = "", text[ADDRESS_SIZE];

	if (trial->entrances.count > 1)
		snprintf(where, sizeof(where), " on %s",
		    address_format(&target->address, text));
	if (result >= 200 && result < 400)
		return ARRAY_PUSH(&trial->passed, *target) == 0;
	if (harmless && trial->turn + 1 < trial->entrances.count)
		return true;
	if (result > 0)
		not_yet(trial, "%d from /%.200s%s", result, path, where);
	else if (result != HTTP_FOREIGN)
		not_yet(trial, "no %sanswer from /%.200s%s",
		    result == HTTP_NO_ANSWER ? "HTTP " : "", path, where);
	else if (trial->probe_at == 0)
		not_yet(trial, "it took no request for /%.200s%s", path, where);
	return harmless;
}

/*
 * With several ports, each is asked in turn.  One must succeed, as must each
 * that did for the last generation.  The others may well not know the path, or
 * HTTP, but none may fail with a 5xx or hang.
 */
static bool
http_check(struct trial *trial)
{
	const struct url *url = &trial->readiness->url;
	const size_t count = http_targets(trial);

	if (count == 0)
		return url->port != 0 ?
		    not_yet(trial, "it does not listen on %d", url->port) :
		    not_yet(trial, "it listens on no TCP port");
	if (trial->probe_at == 0 && trial->turn == 0)
		not_yet(trial, "no answer from /%.200s", url->path);
	while (clock_passed(trial->probe_at)) {
		const struct entrance *target =
		    &trial->entrances.at[trial->turn %= count];
		const int result = http_step(&trial->http, url, target,
		    target->shared && !trial->alone ?
			&trial->generation->keeper :
			nullptr);

		if (result == HTTP_PENDING)
			break;
		const bool good = http_note(trial, result, target);

		if (good && ++trial->turn < count)
			continue;
		if (good && trial->passed.count > 0) {
			free(trial->spawner->service->healthy.at);
			trial->spawner->service->healthy = trial->passed;
			trial->passed = (struct entrances){};
			return true;
		}
		trial->turn = trial->passed.count = 0;
		pause_for(trial, result == HTTP_FOREIGN ? 1 : PROBE_PAUSE,
		    PROBE_PAUSE);
		trial->probe_at = trial->next;
	}
	return false;
}

static const struct mode modes[] = {
	{ "auto", nullptr, auto_check },
	{ "http:", http_parse, http_check },
	{ "exec:", exec_parse, exec_check },
	{ "notify", nullptr, notify_check },
	{ "fd:", fd_parse, fd_check },
	{ "delay:", delay_parse, delay_check },
};

bool
readiness_parse(struct readiness *readiness, const char *text)
{
	for (const struct mode *mode = modes; mode < modes + LENGTH(modes);
	    mode++) {
		const size_t length = strlen(mode->word);

		*readiness = (struct readiness){ .mode = mode };
		if (strncasecmp(text, mode->word, length) == 0)
			return mode->parse != nullptr ?
			    mode->parse(readiness, text + length) :
			    text[length] == '\0';
	}
	return false;
}

bool
readiness_is_auto(const struct readiness *readiness)
{
	return readiness->mode->check == auto_check;
}

void
trial_begin(struct trial *trial)
{
	const struct service *service = service_of(trial);

	trial->began = clock_now();
	trial->prune_at = trial->began + PRUNE_PAUSE;
	trial->knock = trial->http.fd = -1;
	trial->may_trap = trial->readiness->script != nullptr &&
	    (service->binds_itself || service->lanes.count > 0) &&
	    trap_problem() == nullptr;
	trial->alone = generations_count(&trial->spawner->generations,
			   trial->generation, nullptr, false) == 0;
	ARRAY_FOREACH(slot, &service->sockets.slots)
		trial->alone &= slot->origin != ORIGIN_TAKEN;
	not_yet(trial, "its guard did not start it");
}

/* It needs every port that serves now, but those newer than its release. */
static bool
ports_check(struct trial *trial)
{
	const unsigned known = trial->release->generation ?: UINT_MAX;

	ARRAY_FOREACH(port, &service_of(trial)->lanes)
		if (port->kept && port->since <= known &&
		    port_lane(port, trial->generation->number) == nullptr)
			return not_yet(trial, "it does not listen on %s%d",
			    port->address.type == SOCK_DGRAM ? "udp:" : "",
			    address_port(&port->address));
	return true;
}

/* A server may try a port and close it again, and then no knock is accepted. */
bool
trial_step(struct trial *trial)
{
	struct generation *generation = trial->generation;

	pause_for(trial, 1, LOOK_PAUSE_MAX);
	if (!generation_has_started(generation))
		return false;
	if (clock_passed(trial->prune_at)) {
		binder_prune(&generation->binder,
		    &trial->spawner->service->lanes, false);
		trial->prune_at = clock_after(PRUNE_PAUSE);
	}
	trial->entrances.count = 0;
	if (!ports_check(trial) ||
	    service_entrances(service_of(trial), generation->number,
		&trial->entrances) == -1)
		return false;
	/* It has its ports, so what else it tried to bind explains nothing. */
	if (trial->entrances.count > 0)
		generation->binder.hint[0] = '\0';
	return trial->readiness->mode->check(trial);
}

void
trial_wait(const struct trial *trial, struct waits *waits)
{
	if (trial->generation == nullptr)
		return;
	waits_until(waits, trial->next);
	/* One that the last step did not reach would wake us without end. */
	if (events_now(trial->knock, POLLIN) == 0)
		waits_add(waits, trial->knock, POLLIN);
	if (events_now(trial->http.fd, POLLIN) == 0)
		waits_add(waits, trial->http.fd, POLLIN);
}

void
trial_end(struct trial *trial)
{
	if (trial->generation == nullptr)
		return;
	trial->generation = nullptr;
	generation_drop(&trial->probe, 0);
	errand_drop(&trial->look);
	http_close(&trial->http);
	fd_close(trial->knock);
	free(trial->entrances.at);
	free(trial->accepting.at);
	free(trial->passed.at);
}
