/*
 * The state machine.  Every start, swap and fall-back is an attempt:
 *
 *	plain		starting, settling
 *	exclusive	vacating, locking, starting, settling
 *	cooperative	hello, draining, sealing, locking, beginning
 *
 * It ends in a commit, or by rolling back and, if need be, resuming.
 */
#include <sys/param.h>
#include <sys/wait.h>

#include <bsd/string.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/msg.h"
#include "base/text.h"
#include "handoff.h"
#include "job/stop.h"

#define BACKOFF_FIRST ((msec_t)100)
#define BACKOFF_MOST (10 * SECOND)
#define EXIT_TIME (10 * SECOND) /* for a server that was told to commit */

static void attempt_begin(struct handoff *, enum purpose,
    const struct program *);

static void
enter(struct handoff *h, enum state state, msec_t limit)
{
	h->state = state;
	h->changed = true;
	h->entered = h->look_at = clock_now();
	h->deadline = clock_after(limit);
	reply_phase(h);
}

/* The longest that a guard takes to empty its job, or to give up. */
static msec_t
drain_limit(const struct handoff *h)
{
	return h->opt.grace == NEVER ? NEVER : h->opt.grace + 3 * STOP_PATIENCE;
}

static void
answer(struct handoff *h, enum outcome outcome, const char *reason)
{
	if (h->control.waiter == -1)
		return;
	reply_outcome(h, h->control.waiter, outcome, reason);
	close(h->control.waiter);
	h->control.waiter = -1;
}

static void
incumbent_dismiss(struct handoff *h, msec_t after)
{
	if (h->incumbent != NULL)
		generation_retire(h->incumbent, after);
	h->incumbent = NULL;
}

static void
shut_down(struct handoff *h)
{
	struct generation *generation;

	ready_cancel(h);
	TAILQ_FOREACH(generation, &h->generations, link)
		generation_retire(generation, 0);
	h->successor = NULL;
	sockets_release(&h->sockets);
	control_close(&h->control);
	enter(h, STATE_CLOSING, drain_limit(h));
}

void
swap_close(struct handoff *h)
{
	if (h->state >= STATE_CLOSING)
		return;
	msg_log("stopping");
	h->status = 0;
	h->last = h->incumbent ?: h->successor;
	h->incumbent = NULL;
	answer(h, OUTCOME_FAILED, "pg-handoff was told to stop");
	shut_down(h);
}

static void
server_lost(struct handoff *h)
{
	if (!h->opt.respawn) {
		shut_down(h);
		return;
	}
	h->backoff = MIN(MAX(2 * h->backoff, BACKOFF_FIRST), BACKOFF_MOST);
	enter(h, STATE_BACKOFF, h->backoff);
}

/* Unless the trouble is given, the way that the successor ends will tell. */
static void
attempt_abandon(struct handoff *h)
{
	ready_cancel(h);
	if (h->successor != NULL)
		generation_retire(h->successor, 0);
	enter(h, STATE_ROLLING_BACK, drain_limit(h));
}

__attribute__((format(printf, 2, 3))) static void
attempt_fail(struct handoff *h, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(h->attempt.trouble, REASON_SIZE, format, args);
	va_end(args);
	attempt_abandon(h);
}

/* The successor is gone, and the incumbent, if there is one, serves again. */
static void
attempt_conclude(struct handoff *h)
{
	struct attempt *attempt = &h->attempt;

	if (attempt->purpose == PURPOSE_SWAP)
		strlcpy(attempt->reason, attempt->trouble, REASON_SIZE);
	else if (attempt->purpose == PURPOSE_FALLBACK)
		text_append(attempt->reason, REASON_SIZE, "; then %s",
		    attempt->trouble);

	if (h->incumbent != NULL && generation_is_alive(h->incumbent)) {
		msg_log("rolled back to generation %u: %s",
		    h->incumbent->number, attempt->reason);
		answer(h, OUTCOME_ROLLED_BACK, attempt->reason);
		enter(h, STATE_SERVING, NEVER);
	} else if (attempt->purpose == PURPOSE_SWAP && attempt->had_incumbent) {
		const struct program previous = program_again(&h->previous);

		msg_log("%s; starting the previous program again",
		    attempt->reason);
		incumbent_dismiss(h, 0);
		attempt_begin(h, PURPOSE_FALLBACK, &previous);
	} else {
		msg_log("%s%s", attempt->trouble,
		    h->opt.respawn ? "; will try again" : "");
		answer(h, OUTCOME_FAILED, attempt->reason);
		server_lost(h);
	}
}

static void
attempt_commit(struct handoff *h)
{
	struct generation *next = h->successor, *old = h->incumbent;
	char replaced[48] = "";
	struct proc command;

	if (!generation_command(next, &command)) {
		attempt_abandon(h);
		return;
	}
	if (command.state == 'T') {
		attempt_fail(h, "generation %u is suspended", next->number);
		return;
	}
	if (old != NULL)
		snprintf(replaced, sizeof(replaced), "; draining generation %u",
		    old->number);
	if (old != NULL && h->opt.cooperative)
		coop_say(old, "commit", WORD_NONE);
	incumbent_dismiss(h, h->opt.cooperative ? EXIT_TIME : 0);
	ready_cancel(h);
	h->incumbent = next;
	h->successor = NULL;
	h->previous = h->attempt.release;
	if (h->attempt.purpose == PURPOSE_SWAP)
		h->program = h->attempt.program;

	msg_log("generation %u (pid %d) is serving%s", next->number,
	    command.pid, replaced);
	if (!h->opt.cooperative && generation_is_wrapper(next))
		msg_log(
		    "generation %u is a shell that has not used exec; the drain signal may miss the server",
		    next->number);

	if (h->attempt.purpose == PURPOSE_FALLBACK)
		answer(h, OUTCOME_ROLLED_BACK, h->attempt.reason);
	else
		answer(h, OUTCOME_COMMITTED, NULL);
	enter(h, STATE_SERVING, NEVER);
}

static void
successor_start(struct handoff *h)
{
	if ((h->successor = spawn_generation(h)) == NULL) {
		attempt_fail(h, "cannot start a generation: %m");
		return;
	}
	if (h->opt.cooperative)
		coop_expect(h->successor, WORD_HELLO);
	enter(h, h->opt.cooperative ? STATE_HELLO : STATE_STARTING,
	    h->opt.ready_timeout);
}

static void
vacate(struct handoff *h)
{
	incumbent_dismiss(h, 0);
	enter(h, STATE_VACATING, drain_limit(h));
}

static void
attempt_begin(struct handoff *h, enum purpose purpose,
    const struct program *program)
{
	struct attempt *attempt = &h->attempt;
	char why[REASON_SIZE];

	attempt->purpose = purpose;
	attempt->program = *program;
	attempt->paused = false;
	attempt->trouble[0] = '\0';
	attempt->had_incumbent = h->incumbent != NULL;
	attempt->must_notify = h->incumbent != NULL && h->incumbent->notified;
	/* Looked up before the incumbent is touched. */
	if (program_resolve(program, &attempt->release, why) != 0)
		attempt_fail(h, "%s", why);
	else if (h->opt.exclusive)
		vacate(h);
	else
		successor_start(h);
}

void
swap_start(struct handoff *h)
{
	attempt_begin(h, PURPOSE_START, &h->program);
}

bool
swap_is_idle(const struct handoff *h)
{
	return h->state == STATE_BACKOFF ||
	    (h->state == STATE_SERVING && !h->incumbent->ended);
}

void
swap_request(struct handoff *h, const char *file)
{
	struct program program = h->program;

	if (file != NULL)
		strlcpy(program.file, file, sizeof(program.file));
	h->swap_wanted = false;
	attempt_begin(h, PURPOSE_SWAP, &program);
}

static void
serving_step(struct handoff *h)
{
	char end[REASON_SIZE];

	if (h->incumbent->notified)
		h->incumbent->unready = false;
	if (!h->announced && !h->incumbent->unready) {
		notify_manager();
		h->announced = true;
	}
	/* Its keeper stays for as long as a member cannot be killed. */
	if (h->incumbent->ended && h->deadline == NEVER)
		h->deadline = clock_after(STOP_PATIENCE);
	if (!h->incumbent->gone && !clock_passed(h->deadline))
		return;
	generation_describe_end(h->incumbent, end, sizeof(end));
	msg_log("%s%s", end, h->opt.respawn ? "; restarting it" : "");
	h->status = h->incumbent->status;
	if (clock_now() - h->incumbent->started > BACKOFF_MOST)
		h->backoff = 0;
	incumbent_dismiss(h, 0);
	server_lost(h);
}

/* There is nothing to go back to from a first generation, so it is kept. */
static void
starting_step(struct handoff *h)
{
	char why[REASON_SIZE];

	if (ready_check(h))
		enter(h, STATE_SETTLING,
		    h->attempt.purpose == PURPOSE_SWAP ? h->opt.settle : 0);
	else if (clock_passed(h->deadline)) {
		ready_explain(h, why, sizeof(why));
		if (h->attempt.purpose == PURPOSE_SWAP)
			attempt_fail(h, "%s", why);
		else {
			msg_log("%s; keeping it all the same", why);
			text_append(h->attempt.reason, REASON_SIZE, "; then %s",
			    why);
			h->successor->unready = true;
			attempt_commit(h);
		}
	}
}

/* True once the peer has said what is awaited.  Silence fails the attempt. */
static bool
peer_answered(struct handoff *h, const struct generation *peer)
{
	char why[REASON_SIZE];

	if (peer->awaited == WORD_NONE)
		return true;
	if (coop_overdue(peer, h->deadline, why, sizeof(why)))
		attempt_fail(h, "%s", why);
	return false;
}

static void
hello_step(struct handoff *h)
{
	if (!peer_answered(h, h->successor))
		return;
	if (h->incumbent == NULL) {
		vacate(h);
		return;
	}
	h->attempt.paused = true;
	coop_say(h->incumbent, "drain", WORD_DRAINED);
	enter(h, STATE_DRAINING, MAX(h->opt.grace, SECOND));
}

/* An incumbent that can no longer answer is made safe by its end instead. */
static void
yielding_step(struct handoff *h)
{
	if (coop_is_lost(h->incumbent))
		vacate(h);
	else if (!peer_answered(h, h->incumbent))
		return;
	else if (h->state == STATE_DRAINING) {
		coop_say(h->incumbent, "seal", WORD_SEALED);
		enter(h, STATE_SEALING, h->opt.ready_timeout);
	} else
		enter(h, STATE_LOCKING, h->opt.ready_timeout);
}

static bool
others_are_gone(const struct handoff *h)
{
	const struct generation *generation;

	TAILQ_FOREACH(generation, &h->generations, link)
		if (generation != h->successor && !generation->gone)
			return false;
	return true;
}

static void
vacating_step(struct handoff *h)
{
	if (others_are_gone(h))
		enter(h, STATE_LOCKING, h->opt.ready_timeout);
	else if (clock_passed(h->deadline))
		attempt_fail(h, "an older generation cannot be killed");
}

static void
locking_step(struct handoff *h)
{
	if (h->opt.lock != NULL &&
	    !program_lock_is_free(&h->attempt.release.program, h->opt.lock)) {
		if (clock_passed(h->deadline))
			attempt_fail(h, "cannot get the lock on '%s': %s",
			    h->opt.lock,
			    errno == EWOULDBLOCK ? "it is still held" :
						   strerror(errno));
		h->look_at = clock_after(10);
	} else if (h->opt.cooperative) {
		coop_say(h->successor, "begin", WORD_READY);
		enter(h, STATE_BEGINNING, h->opt.ready_timeout);
	} else
		successor_start(h);
}

/* A quick server is ready before its guard has told us its pid. */
static void
beginning_step(struct handoff *h)
{
	if (!peer_answered(h, h->successor))
		return;
	if (generation_find_job(h->successor) || clock_passed(h->deadline))
		attempt_commit(h);
	else
		h->look_at = clock_after(1);
}

/* The successor ended by itself.  If nothing else serves, we exit as it did. */
static void
failure_explain(struct handoff *h, const struct generation *failed)
{
	generation_describe_end(failed, h->attempt.trouble, REASON_SIZE);
	if (h->opt.cooperative && failed->status == h->opt.signal)
		text_append(h->attempt.trouble, REASON_SIZE,
		    ", having closed PG_CONTROL_FD");
	/* The commonest first mistake, which ends in "address in use". */
	if (failed->number == 1 && !failed->signalled &&
	    WIFEXITED(failed->status) && WEXITSTATUS(failed->status) == 1)
		text_append(h->attempt.trouble, REASON_SIZE,
		    "; a server must take its socket from descriptor 3, not bind it: see pg-handoff(1)");
	if (failed->status != 0 ||
	    (failed->gone && h->attempt.purpose == PURPOSE_START))
		h->status = failed->status;
}

static void
rolling_back_step(struct handoff *h)
{
	const bool lingers = h->successor != NULL && !h->successor->gone;

	if (lingers && !clock_passed(h->deadline))
		return;
	h->status = EXIT_WRAPPER << 8;
	if (h->successor != NULL && h->attempt.trouble[0] == '\0')
		failure_explain(h, h->successor);
	h->successor = NULL;
	if (lingers &&
	    h->attempt.paused) /* it may still write, so no one else may */
		incumbent_dismiss(h, 0);
	if (h->incumbent != NULL && h->attempt.paused) {
		coop_say(h->incumbent, "resume", WORD_RESUMED);
		enter(h, STATE_RESUMING, h->opt.ready_timeout);
	} else
		attempt_conclude(h);
}

static void
resuming_step(struct handoff *h)
{
	char why[REASON_SIZE] = "";

	if (h->incumbent->awaited != WORD_NONE) {
		if (!coop_is_lost(h->incumbent) &&
		    !coop_overdue(h->incumbent, h->deadline, why, sizeof(why)))
			return;
		text_append(h->attempt.trouble, REASON_SIZE,
		    ", and generation %u did not resume", h->incumbent->number);
		incumbent_dismiss(h, 0);
	}
	attempt_conclude(h);
}

static void
closing_step(struct handoff *h)
{
	if (others_are_gone(h) && h->probe == 0) {
		if (h->last != NULL)
			h->status = h->last->status;
	} else if (clock_passed(h->deadline)) {
		msg_log("a generation cannot be killed; pg-status shows it");
		h->status = EXIT_WRAPPER << 8;
	} else
		return;
	h->state = STATE_DONE;
}

static void
state_step(struct handoff *h)
{
	switch (h->state) {
	case STATE_SERVING:
		serving_step(h);
		break;
	case STATE_BACKOFF:
		if (clock_passed(h->deadline))
			swap_start(h);
		break;
	case STATE_HELLO:
		hello_step(h);
		break;
	case STATE_DRAINING:
	case STATE_SEALING:
		yielding_step(h);
		break;
	case STATE_VACATING:
		vacating_step(h);
		break;
	case STATE_LOCKING:
		locking_step(h);
		break;
	case STATE_BEGINNING:
		beginning_step(h);
		break;
	case STATE_STARTING:
		starting_step(h);
		break;
	case STATE_SETTLING:
		if (clock_passed(h->deadline))
			attempt_commit(h);
		break;
	case STATE_ROLLING_BACK:
		rolling_back_step(h);
		break;
	case STATE_RESUMING:
		resuming_step(h);
		break;
	case STATE_CLOSING:
		closing_step(h);
		break;
	case STATE_DONE:
		break;
	}
}

static bool
successor_is_lost(const struct handoff *h)
{
	if (h->successor == NULL || h->state == STATE_ROLLING_BACK)
		return false;
	return h->opt.cooperative ? coop_is_lost(h->successor) :
				    h->successor->ended;
}

void
swap_step(struct handoff *h)
{
	do {
		h->changed = false;
		if (h->swap_wanted && swap_is_idle(h))
			swap_request(h, NULL);
		else if (successor_is_lost(h))
			attempt_abandon(h);
		else
			state_step(h);
	} while (h->changed);
}

msec_t
swap_deadline(const struct handoff *h)
{
	switch (h->state) {
	case STATE_LOCKING:
	case STATE_STARTING:
		return MIN(h->deadline, h->look_at);
	case STATE_BEGINNING:
		if (h->successor->awaited == WORD_NONE)
			return MIN(h->deadline, h->look_at);
		/* FALLTHROUGH */
	case STATE_HELLO:
		return MIN(h->deadline, coop_deadline(h->successor));
	case STATE_DRAINING:
	case STATE_SEALING:
	case STATE_RESUMING:
		return MIN(h->deadline, coop_deadline(h->incumbent));
	default:
		return h->deadline;
	}
}

const char *
swap_phase(const struct handoff *h)
{
	static const char *const names[] = { [STATE_SERVING] = "serving",
		[STATE_BACKOFF] = "backing-off",
		[STATE_HELLO] = "hello",
		[STATE_DRAINING] = "draining",
		[STATE_SEALING] = "sealing",
		[STATE_VACATING] = "vacating",
		[STATE_LOCKING] = "locking",
		[STATE_BEGINNING] = "beginning",
		[STATE_STARTING] = "starting",
		[STATE_SETTLING] = "settling",
		[STATE_ROLLING_BACK] = "rolling-back",
		[STATE_RESUMING] = "resuming",
		[STATE_CLOSING] = "closing",
		[STATE_DONE] = "closing" };

	return names[h->state];
}
