/* When a generation counts as ready, in each mode of --ready. */
#include <sys/param.h>

#include <signal.h>
#include <stdio.h>

#include "base/text.h"
#include "handoff.h"

#define LOOK_PAUSE_MAX ((msec_t)20)
#define PROBE_PAUSE ((msec_t)50)

/* A process that is executing or exiting is unreadable for a moment. */
enum { BLIND_LOOKS = 5 };

void
ready_read(struct generation *generation)
{
	char line[REQUEST_MAX];
	enum line result;

	reader_fill(&generation->channel);
	while ((result = reader_next(&generation->channel, line)) != LINE_NONE)
		generation->signalled |= result == LINE_WHOLE;
}

void
ready_probe_ended(struct handoff *h, int status)
{
	h->probe = 0;
	if (h->state != STATE_STARTING)
		return;
	h->successor->signalled =
	    status == 0 && h->probed == h->successor->number;
	h->look_at = clock_after(h->successor->signalled ? 0 : PROBE_PAUSE);
}

void
ready_cancel(const struct handoff *h)
{
	if (h->probe != 0)
		kill(h->probe, SIGTERM);
}

static bool
owes_notice(const struct handoff *h)
{
	return h->attempt.must_notify && !h->successor->notified;
}

/* READY=1 can come too early, so it decides alone only where we cannot look. */
static bool
auto_check(struct handoff *h)
{
	struct generation *next = h->successor;

	if (!next->signalled && clock_passed(h->look_at)) {
		const msec_t began = clock_now();
		const enum sighting sighting =
		    watch_generation(next, &h->sockets.slots);
		const msec_t now = clock_now();

		next->signalled = sighting == SIGHTING_ACCEPTS;
		next->blind_looks =
		    sighting == SIGHTING_BLIND ? next->blind_looks + 1 : 0;
		h->look_at = now +
		    MAX(MIN(1 + (now - h->entered) / 32, LOOK_PAUSE_MAX),
			4 * (now - began));
	}
	if (next->signalled)
		h->look_at = NEVER;
	return next->signalled ?
	    !owes_notice(h) :
	    next->notified && next->blind_looks >= BLIND_LOOKS;
}

static void
probe_run(struct handoff *h)
{
	if (h->probe != 0 || h->successor->signalled ||
	    !clock_passed(h->look_at))
		return;

	const pid_t pid = spawn_probe(h);

	h->probe = MAX(pid, 0);
	h->probed = h->successor->number;
	h->look_at = pid == -1 ? clock_after(5) : NEVER;
}

static bool
mode_check(struct handoff *h)
{
	struct generation *next = h->successor;

	switch (h->opt.readiness) {
	case READY_AUTO:
		return auto_check(h);
	case READY_DELAY:
		return clock_passed(h->look_at =
					next->started + h->opt.ready_delay);
	case READY_EXEC:
		probe_run(h);
		return next->signalled;
	default:
		h->look_at = NEVER;
		return h->opt.readiness == READY_NOTIFY ? next->notified :
							  next->signalled;
	}
}

/* The guard tells its command's pid a moment after the command has started. */
bool
ready_check(struct handoff *h)
{
	if (!mode_check(h))
		return false;
	h->look_at = clock_after(1);
	return generation_find_job(h->successor);
}

void
ready_explain(struct handoff *h, char *text, size_t size)
{
	static const char *const lacks[] = {
		[READY_AUTO] =
		    "it was not seen to accept on a socket that it was given, from descriptor 3 up; if it does, see --ready",
		[READY_NOTIFY] = "it did not send READY=1; see --ready",
		[READY_FD] = "it wrote no line to its descriptor; see --ready",
		[READY_EXEC] = "the probe did not succeed; see --ready",
		[READY_DELAY] = "its guard did not start it",
	};
	struct generation *next = h->successor;
	const char *lack = lacks[h->opt.readiness];

	if (h->opt.readiness == READY_AUTO && next->signalled)
		lack =
		    "it did not send READY=1, as the last generation did; see --ready";
	else if (h->opt.readiness == READY_AUTO &&
	    next->blind_looks >= BLIND_LOOKS)
		lack =
		    "its processes cannot be inspected; try --ready notify or delay:D";
	snprintf(text, size, "generation %u was not ready after %gs: %s",
	    next->number, (double)h->opt.ready_timeout / SECOND, lack);
	if (generation_is_wrapper(next))
		text_append(text, size,
		    "; and a shell wrapper must exec the server");
}
