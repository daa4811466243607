#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/msg.h"
#include "manager.h"
#include "phases.h"
#include "pidlock.h"
#include "reply.h"
#include "resident.h"
#include "signals.h"
#include "swap.h"

struct resident {
	struct service service;
	struct swap swap;
	struct control control;
	struct signals signals;
	struct manager manager;
	int swapper; /* the client that asked for the swap, or -1 */
	struct {
		int *at;
		size_t count;
	} stoppers; /* those that asked us to stop */
};

static void
manager_update(struct resident *self)
{
	const struct swap *swap = &self->swap;

	if (swap->phase >= PHASE_CLOSING)
		manager_tell(&self->manager, MANAGER_STOPPING);
	else if (swap->phase == PHASE_SERVING &&
	    (swap->incumbent->ready ||
		self->manager.state == MANAGER_RELOADING))
		manager_tell(&self->manager, MANAGER_READY);
	else if (swap->phase > PHASE_BACKOFF &&
	    swap->attempt.purpose == PURPOSE_SWAP)
		manager_tell(&self->manager, MANAGER_RELOADING);
}

/* The manager shows one line: our bad news, or else the server's own. */
static void
status_tell(struct resident *self)
{
	const struct swap *swap = &self->swap;

	if (swap->outcome != OUTCOME_COMMITTED)
		manager_show(&self->manager,
		    "the last swap failed: ", swap->attempt.reason);
	else
		manager_show(&self->manager, "",
		    swap->releases.reverted[0] != '\0' ?
			swap->releases.reverted :
			swap->incumbent->notify.status);
}

/* Tells all who care that a phase has been entered. */
static void
news_spread(struct resident *self)
{
	struct swap *swap = &self->swap;

	manager_update(self);
	if (swap->phase == PHASE_DONE)
		return;
	ARRAY_FOREACH(fd, &self->stoppers)
		reply_phase(*fd, swap);
	if (swap->outcome == OUTCOME_NONE) {
		reply_phase(self->swapper, swap);
		return;
	}
	if (swap->phase == PHASE_SERVING)
		status_tell(self);
	reply_outcome(self->swapper, swap, swap->outcome, swap->attempt.reason);
	fd_close(self->swapper);
	self->swapper = -1;
	swap->outcome = OUTCOME_NONE;
}

/* This and the next return true if the client is to wait for the outcome. */
static bool
stop_serve(struct resident *self, int fd)
{
	if (ARRAY_PUSH(&self->stoppers, fd) == -1)
		return false;
	swap_stop(&self->swap, false);
	news_spread(self);
	return true;
}

static bool
swap_serve(struct resident *self, int fd, enum verb verb, const char *file)
{
	char real[PATH_MAX], why[REASON_SIZE];
	struct swap *swap = &self->swap;
	const bool allowed =
	    file == nullptr || control_allows(&self->control, file, real, why);

	/* It has given up, and believes that nothing happened. */
	if (events_now(fd, 0) != 0)
		return false;
	if (allowed && !swap_is_idle(swap)) {
		reply_outcome(fd, swap, OUTCOME_BUSY,
		    swap->phase >= PHASE_CLOSING ?
			"pg-handoff is stopping" :
			"another start or swap is under way; try again when --query says serving");
		return false;
	}
	if (!allowed ||
	    !(verb == VERB_SWAP ?
		    swap_forward(swap, file != nullptr ? real : nullptr, why) :
		    swap_back(swap, why))) {
		reply_outcome(fd, swap, OUTCOME_REFUSED, why);
		return false;
	}
	self->signals.swap = false;
	reply_phase(self->swapper = fd, swap);
	return true;
}

static void
request_serve(int fd, const char *line, void *context)
{
	struct resident *self = context;
	const char *file = nullptr;
	const enum verb verb =
	    line != nullptr ? request_parse(line, &file) : VERB_NONE;

	if (line == nullptr)
		reply_outcome(fd, nullptr, OUTCOME_REFUSED,
		    "this user may not make requests; see --allow-uid");
	else if (verb == VERB_NONE)
		reply_outcome(fd, &self->swap, OUTCOME_REFUSED,
		    "not a request");
	else if (verb == VERB_QUERY)
		reply_query(fd, &self->swap);
	else if (verb == VERB_STOP ? stop_serve(self, fd) :
				     swap_serve(self, fd, verb, file))
		return;
	close(fd);
}

/* Only the serving generation speaks for the service. */
static void
notices_read(struct resident *self)
{
	char notice[NOTICE_SIZE];
	struct generation *each;

	TAILQ_FOREACH(each, &self->swap.spawner.generations, link)
		if (notify_read(&each->notify, each->guard.pid, notice) &&
		    each == (self->swap.incumbent ?: self->swap.successor))
			manager_relay(&self->manager, notice);
}

static void
wishes_grant(struct resident *self)
{
	char why[REASON_SIZE];

	if (self->signals.stop) {
		self->signals.stop = false;
		swap_stop(&self->swap, true);
		news_spread(self);
	} else if (self->signals.swap && swap_is_idle(&self->swap)) {
		self->signals.swap = false;
		if (!swap_forward(&self->swap, nullptr, why))
			msg_log("cannot swap: %s", why);
	}
}

static void
turn_take(struct resident *self)
{
	struct swap *swap = &self->swap;
	struct generations *generations = &swap->spawner.generations;
	const struct generation *server = swap->incumbent;

	signals_step(&self->signals,
	    server != nullptr && !server->died ? server->guard.pid : 0);
	generations_step(generations, &self->service.lanes);
	notices_read(self);
	service_step(&self->service, generations_are_settled(generations));
	control_step(&self->control, request_serve, self);
	for (bool moved = true; moved;) {
		wishes_grant(self);
		manager_update(self);
		if ((moved = phase_step(swap)))
			news_spread(self);
	}
	manager_update(self);
}

static void
loop_run(struct resident *self)
{
	struct waits waits = { .deadline = NEVER };
	struct swap *swap = &self->swap;

	attempt_begin(swap, PURPOSE_START, nullptr);
	for (turn_take(self); swap->phase != PHASE_DONE; turn_take(self)) {
		if (swap->incumbent == nullptr)
			manager_feed(&self->manager, &waits);
		signals_wait(&self->signals, &waits);
		generations_wait(&swap->spawner.generations, &waits);
		service_wait(&self->service, &waits);
		control_wait(&self->control, &waits);
		phase_wait(swap, &waits);
		waits_sleep(&waits);
	}
	free(waits.at);
}

static int
resident_open(struct resident *self, const struct options *opt)
{
	struct service *service = &self->service;

	if (service_open(service, &opt->sockets) == -1)
		return -1;
	const int end = SOCKETS_FIRST + (int)service->sockets.slots.count;

	if (opt->launch.ready_fd != 0 && opt->launch.ready_fd < end)
		return sockets_fail(&service->sockets,
		    "--ready fd:%d is taken by a socket; use %d or more",
		    opt->launch.ready_fd, end);
	if (control_open(&self->control, &opt->control,
		service->sockets.slots.count) == -1)
		return -1;
	paths_add(&service->paths, &self->control.slot);
	return pidlock_create(opt->pidfile) == -1 ||
		signals_open(&self->signals) == -1 ?
	    -1 :
	    service_start(service, &opt->sockets);
}

/* The clients of --stop learn from our exit that we are gone too. */
int
resident_run(const struct options *opt)
{
	static struct resident self = { .control.slot.fd = -1, .swapper = -1 };
	struct generation *each;

	table_require(EXIT_WRAPPER);
	swap_init(&self.swap, opt, &self.service);
	signals_block(&self.signals);
	manager_open(&self.manager);
	if (resident_open(&self, opt) == 0) {
		notify_sweep();
		loop_run(&self);
	} else if (self.service.sockets.why[0] != '\0')
		msg_warn("%s", self.service.sockets.why);
	TAILQ_FOREACH(each, &self.swap.spawner.generations, link)
		notify_close(&each->notify);
	control_close(&self.control);
	service_close(&self.service);
	pidlock_delete(opt->pidfile);
	ARRAY_FOREACH(fd, &self.stoppers)
		reply_outcome(*fd, &self.swap, self.swap.outcome,
		    self.swap.attempt.reason);
	return self.swap.status;
}
