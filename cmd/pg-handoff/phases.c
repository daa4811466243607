#include <sys/param.h>
#include <sys/wait.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/msg.h"
#include "base/text.h"
#include "phases.h"

/* A generation that has lived this long restarts with the shortest pause. */
static constexpr msec_t HEALTHY_TIME = 10 * SECOND;
static constexpr msec_t LOCK_PAUSE = 10;

static void
incumbent_lose(struct swap *swap)
{
	struct generation *lost = swap->incumbent;
	char end[REASON_SIZE];

	generation_describe_end(lost, end, sizeof(end));
	swap->status = lost->status;
	if (clock_now() - lost->started > HEALTHY_TIME)
		swap->backoff = 0;
	trial_end(&swap->trial);
	lanes_release(&swap->spawner.service->lanes, lost->number);
	generation_drop(&swap->incumbent, 0);
	if (releases_may_revert(&swap->releases)) {
		releases_revert(&swap->releases, end, swap->policy->probation);
		attempt_begin(swap, PURPOSE_REVERT, &swap->releases.good);
	} else {
		msg_log("%s%s", end,
		    swap->policy->respawn ? "; restarting it" : "");
		swap_give_up(swap);
	}
}

/* A first generation that was kept, though not ready, stays on trial. */
static void
readiness_await(struct swap *swap)
{
	struct generation *incumbent = swap->incumbent;

	if (swap->trial.generation == nullptr)
		attempt_try(swap, incumbent, &swap->releases.good);
	if (!trial_step(&swap->trial))
		return;
	attempt_accept(swap, incumbent);
	lanes_serve(&swap->spawner.service->lanes, incumbent->number);
	lanes_commit(&swap->spawner.service->lanes, incumbent->number, true);
	msg_log("generation %u is ready now", incumbent->number);
}

/*
 * If another generation is to follow, it does not wait for the leftovers of
 * this one.  Otherwise we wait for the guard, whose status becomes ours; but
 * its keeper stays for as long as a member cannot be killed.
 */
static void
serving_step(struct swap *swap)
{
	const struct generation *incumbent = swap->incumbent;

	if (!incumbent->died) {
		if (!incumbent->ready)
			readiness_await(swap);
		return;
	}
	trial_end(&swap->trial);
	if (swap->policy->respawn || releases_may_revert(&swap->releases))
		swap->deadline = MIN(swap->deadline, clock_after(REPORT_TIME));
	else if (incumbent->stage >= STAGE_ENDED)
		swap->deadline =
		    MIN(swap->deadline, clock_after(STOP_PATIENCE));
	if (incumbent->stage == STAGE_GONE || clock_passed(swap->deadline))
		incumbent_lose(swap);
}

static void
backoff_step(struct swap *swap)
{
	const struct release *good = &swap->releases.good;

	if (clock_passed(swap->deadline))
		attempt_begin(swap, PURPOSE_START,
		    good->generation != 0 ? good : nullptr);
}

static void
hint_append(char why[REASON_SIZE], const struct generation *generation)
{
	if (generation->binder.hint[0] != '\0')
		text_append(why, REASON_SIZE, "; %s", generation->binder.hint);
}

/* There is nothing to go back to from a first generation, so it is kept. */
static void
timeout_take(struct swap *swap)
{
	struct generation *next = swap->successor;
	char why[REASON_SIZE];

	snprintf(why, sizeof(why), "generation %u was not ready after %gs: %s",
	    next->number, (double)swap->policy->ready_timeout / SECOND,
	    swap->trial.seen);
	hint_append(why, next);
	if (!swap->spawner.service->binds_itself && generation_is_wrapper(next))
		text_append(why, sizeof(why),
		    "; and a shell wrapper must exec the server");
	if (swap->attempt.purpose == PURPOSE_SWAP) {
		attempt_fail(swap, "%s", why);
		return;
	}
	msg_log("%s; keeping it all the same", why);
	text_append(swap->attempt.reason, REASON_SIZE, "; then %s", why);
	swap->trial.release = &swap->releases.good;
	if (attempt_steer(swap) == 0)
		attempt_commit(swap);
}

/*
 * Users queue on the lanes of a dead incumbent, and a running server cannot be
 * given those.  So a successor that has proved good is started once more.
 */
static void
successor_restart(struct swap *swap)
{
	msg_log(
	    "generation %u ended during the swap; starting the new release again, for the users who wait",
	    swap->incumbent->number);
	trial_end(&swap->trial);
	lanes_release(&swap->spawner.service->lanes, swap->incumbent->number);
	generation_drop(&swap->incumbent, 0);
	generation_drop(&swap->successor, 0);
	attempt_spawn(swap);
}

/* Nothing tells which ports a first generation has yet to open, but time. */
static msec_t
settle_time(const struct swap *swap)
{
	const struct policy *policy = swap->policy;

	if (swap->attempt.purpose == PURPOSE_SWAP)
		return policy->settle;
	return swap->spawner.service->binds_itself &&
		swap->releases.good.generation == 0 &&
		readiness_is_auto(&policy->readiness) ?
	    MIN(policy->settle, SECOND) :
	    0;
}

static void
starting_step(struct swap *swap)
{
	struct generation *next = swap->successor;
	const bool unattended =
	    swap->incumbent != nullptr && swap->incumbent->died;

	if (unattended && releases_may_revert(&swap->releases)) {
		attempt_fail(swap, "generation %u ended during the swap",
		    swap->incumbent->number);
		return;
	}
	if (!trial_step(&swap->trial)) {
		if (clock_passed(swap->deadline))
			timeout_take(swap);
		return;
	}
	if (unattended &&
	    lanes_pass_by(&swap->spawner.service->lanes, next->number)) {
		successor_restart(swap);
		return;
	}
	attempt_accept(swap, next);
	if (attempt_steer(swap) == -1)
		return;
	swap_enter(swap, PHASE_SETTLING, settle_time(swap));
}

static void
settling_step(struct swap *swap)
{
	if (clock_passed(swap->deadline) || swap->successor->died)
		attempt_commit(swap);
}

static bool
is_lost(const struct swap *swap, const struct generation *generation)
{
	return generation->stage >= STAGE_ENDED ||
	    (swap->spawner.launch->cooperative &&
		generation->channel.reader.fd == -1);
}

static bool
is_overdue(const struct swap *swap, const struct generation *peer)
{
	return clock_passed(MIN(swap->deadline,
	    channel_deadline(&peer->channel)));
}

/* True once the peer has said what is awaited.  Silence fails the attempt. */
static bool
peer_answered(struct swap *swap, const struct generation *peer)
{
	char why[80];

	if (peer->channel.awaited == WORD_NONE)
		return true;
	channel_explain(&peer->channel, why, sizeof(why));
	if (is_overdue(swap, peer))
		attempt_fail(swap, "generation %u %s", peer->number, why);
	return false;
}

static void
hello_step(struct swap *swap)
{
	if (!peer_answered(swap, swap->successor))
		return;
	if (swap->incumbent == nullptr) {
		attempt_vacate(swap);
		return;
	}
	swap->attempt.paused = true;
	channel_ask(&swap->incumbent->channel, "drain", WORD_DRAINED);
	swap_enter(swap, PHASE_DRAINING,
	    MAX(swap->spawner.launch->grace, SECOND));
}

/* An incumbent that can no longer answer is made safe by its end instead. */
static void
yielding_step(struct swap *swap)
{
	if (is_lost(swap, swap->incumbent))
		attempt_vacate(swap);
	else if (!peer_answered(swap, swap->incumbent))
		return;
	else if (swap->phase == PHASE_DRAINING) {
		channel_ask(&swap->incumbent->channel, "seal", WORD_SEALED);
		swap_enter(swap, PHASE_SEALING, swap->policy->ready_timeout);
	} else
		swap_enter(swap, PHASE_LOCKING, swap->policy->ready_timeout);
}

static void
vacating_step(struct swap *swap)
{
	if (generations_count(&swap->spawner.generations, swap->successor,
		nullptr, false) == 0)
		swap_enter(swap, PHASE_LOCKING, swap->policy->ready_timeout);
	else if (clock_passed(swap->deadline))
		attempt_fail(swap, "an older generation cannot be killed");
}

static void
locking_step(struct swap *swap)
{
	const char *lock = swap->policy->lock;

	if (lock != nullptr &&
	    !release_lock_is_free(&swap->attempt.release, lock)) {
		if (clock_passed(swap->deadline))
			attempt_fail(swap, "cannot get the lock on '%s': %s",
			    lock,
			    errno == EWOULDBLOCK ? "it is still held" :
						   strerror(errno));
	} else if (swap->spawner.launch->cooperative) {
		channel_ask(&swap->successor->channel, "begin", WORD_READY);
		swap_enter(swap, PHASE_BEGINNING, swap->policy->ready_timeout);
	} else
		attempt_spawn(swap);
}

static msec_t
locking_due(const struct swap *)
{
	return clock_after(LOCK_PAUSE);
}

/* A quick server is ready before its guard has told us its pid. */
static void
beginning_step(struct swap *swap)
{
	struct generation *next = swap->successor;

	if (!peer_answered(swap, next) ||
	    (!generation_has_started(next) && !clock_passed(swap->deadline)))
		return;
	attempt_accept(swap, next);
	if (lanes_serve(&swap->spawner.service->lanes, next->number) == 0)
		attempt_commit(swap);
	else
		attempt_fail(swap, "cannot steer users to generation %u: %m",
		    next->number);
}

/*
 * A server that ignores the socket that it is given fails to bind that address.
 * We cannot see that call, but the user sees its message.
 */
static void
binding_hint(char why[REASON_SIZE], const struct swap *swap,
    const struct generation *failed)
{
	const struct service *service = swap->spawner.service;
	const int code =
	    WIFEXITED(failed->status) ? WEXITSTATUS(failed->status) : 0;

	if (swap->releases.good.generation == 0 && !service->binds_itself &&
	    code != 0 && (code < EXIT_LEAK || code > EXIT_NOT_FOUND))
		text_append(why, REASON_SIZE,
		    "; if it says that its address is in use, %s",
		    service->lanes.count > 0 ?
			"leave -l out" :
			"it must take its socket from descriptor 3");
}

/* The successor ended by itself.  If nothing else serves, we exit as it did. */
static void
failure_explain(struct swap *swap, const struct generation *failed)
{
	char *trouble = swap->attempt.trouble;

	generation_describe_end(failed, trouble, REASON_SIZE);
	if (swap->spawner.launch->cooperative &&
	    failed->status == swap->spawner.launch->signal)
		text_append(trouble, REASON_SIZE,
		    ", having closed PG_CONTROL_FD");
	if (!failed->ready) {
		hint_append(trouble, failed);
		binding_hint(trouble, swap, failed);
	}
	if (failed->status != 0 ||
	    (failed->stage == STAGE_GONE &&
		swap->attempt.purpose == PURPOSE_START))
		swap->status = failed->status;
}

static void
rolling_back_step(struct swap *swap)
{
	struct attempt *attempt = &swap->attempt;
	const bool lingers =
	    swap->successor != nullptr && swap->successor->stage != STAGE_GONE;

	if (lingers && !clock_passed(swap->deadline))
		return;
	swap->status = W_EXITCODE(EXIT_WRAPPER, 0);
	if (swap->successor != nullptr && attempt->trouble[0] == '\0')
		failure_explain(swap, swap->successor);
	generation_drop(&swap->successor, 0);
	/* It may still write, so no one else may. */
	if (lingers && attempt->paused)
		generation_drop(&swap->incumbent, 0);
	if (swap->incumbent != nullptr && attempt->paused) {
		channel_ask(&swap->incumbent->channel, "resume", WORD_RESUMED);
		swap_enter(swap, PHASE_RESUMING, swap->policy->ready_timeout);
	} else
		attempt_conclude(swap);
}

static void
resuming_step(struct swap *swap)
{
	const struct generation *incumbent = swap->incumbent;

	if (incumbent->channel.awaited != WORD_NONE) {
		if (!is_lost(swap, incumbent) && !is_overdue(swap, incumbent))
			return;
		text_append(swap->attempt.trouble, REASON_SIZE,
		    ", and generation %u did not resume", incumbent->number);
		generation_drop(&swap->incumbent, 0);
	}
	attempt_conclude(swap);
}

/* Our sockets are needed for as long as a generation's drain is watched. */
static void
closing_step(struct swap *swap)
{
	const struct generations *generations = &swap->spawner.generations;

	if (!generations_are_signalled(generations))
		return;
	service_close(swap->spawner.service);
	swap_enter(swap, PHASE_EMPTYING, swap_stop_limit(swap));
}

static void
emptying_step(struct swap *swap)
{
	if (generations_count(&swap->spawner.generations, nullptr, nullptr,
		true) == 0) {
		if (swap->last != nullptr)
			swap->status = swap->last->status;
		swap->outcome = OUTCOME_STOPPED;
	} else if (clock_passed(swap->deadline)) {
		snprintf(swap->attempt.reason, REASON_SIZE,
		    "a generation cannot be killed; pg-status shows it");
		msg_log("%s", swap->attempt.reason);
		swap->status = W_EXITCODE(EXIT_WRAPPER, 0);
		swap->outcome = OUTCOME_FAILED;
	} else
		return;
	swap_enter(swap, PHASE_DONE, NEVER);
}

static msec_t
successor_due(const struct swap *swap)
{
	const struct channel *channel = &swap->successor->channel;

	return channel->awaited != WORD_NONE ? channel_deadline(channel) :
					       NEVER;
}

static msec_t
incumbent_due(const struct swap *swap)
{
	return channel_deadline(&swap->incumbent->channel);
}

static const struct {
	const char *name;
	void (*step)(struct swap *);
	msec_t (*due)(const struct swap *); /* besides its deadline */
} phases[] = {
	[PHASE_SERVING] = { "serving", serving_step, nullptr },
	[PHASE_BACKOFF] = { "backing-off", backoff_step, nullptr },
	[PHASE_HELLO] = { "hello", hello_step, successor_due },
	[PHASE_DRAINING] = { "draining", yielding_step, incumbent_due },
	[PHASE_SEALING] = { "sealing", yielding_step, incumbent_due },
	[PHASE_VACATING] = { "vacating", vacating_step, nullptr },
	[PHASE_LOCKING] = { "locking", locking_step, locking_due },
	[PHASE_BEGINNING] = { "beginning", beginning_step, successor_due },
	[PHASE_STARTING] = { "starting", starting_step, nullptr },
	[PHASE_SETTLING] = { "settling", settling_step, nullptr },
	[PHASE_ROLLING_BACK] = { "rolling-back", rolling_back_step, nullptr },
	[PHASE_RESUMING] = { "resuming", resuming_step, incumbent_due },
	[PHASE_CLOSING] = { "closing", closing_step, nullptr },
	[PHASE_EMPTYING] = { "closing", emptying_step, nullptr },
	[PHASE_DONE] = { "closing", nullptr, nullptr },
};

bool
phase_step(struct swap *swap)
{
	swap->moved = false;
	if (swap->successor != nullptr && swap->phase != PHASE_ROLLING_BACK &&
	    is_lost(swap, swap->successor))
		attempt_fail(swap, nullptr);
	else if (phases[swap->phase].step != nullptr)
		phases[swap->phase].step(swap);
	return swap->moved;
}

void
phase_wait(const struct swap *swap, struct waits *waits)
{
	waits_until(waits, swap->deadline);
	if (phases[swap->phase].due != nullptr)
		waits_until(waits, phases[swap->phase].due(swap));
	trial_wait(&swap->trial, waits);
}

const char *
phase_name(const struct swap *swap)
{
	return phases[swap->phase].name;
}
