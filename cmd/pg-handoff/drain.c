#include <sys/param.h>

#include <stdlib.h>

#include "base/array.h"
#include "drain.h"

/* How long to look for a moment at which no request is unanswered. */
static constexpr msec_t MOMENT = SECOND;
/* A request that began this long ago is a long one. */
static constexpr msec_t LONG_TIME = 500;
/* An answer with a longer gap than this has ended. */
static constexpr msec_t SENDING_GAP = 2 * SECOND;
/* The kernel's times are this coarse. */
static constexpr msec_t TICK = 10;
/* Where we cannot see connections, how long the queue must have been empty. */
static constexpr msec_t BLIND_TIME = 100;
/* A server that finishes nothing for this long will not empty its queue. */
static constexpr msec_t QUEUE_PATIENCE = 5 * SECOND;
static constexpr msec_t LOOK_PAUSE_MAX = 50;

/* Returns -1 if some traffic cannot be listed, as datagrams never can. */
static int
open_list(const struct lanes *lanes, unsigned generation,
    struct connections *open)
{
	int result = 0;

	ARRAY_FOREACH(port, lanes)
		if (port_lane(port, generation) != nullptr &&
		    (port->address.type != SOCK_STREAM ||
			connections_list(&port->address, open) == -1))
			result = -1;
	return result;
}

static void
connections_keep(struct connections *connections,
    const struct connections *others, bool common)
{
	size_t kept = 0;

	ARRAY_FOREACH(each, connections)
		if ((connections_find(others, each) != nullptr) == common)
			connections->at[kept++] = *each;
	connections->count = kept;
}

void
drain_note(struct drain *drain, const struct lanes *lanes, unsigned generation)
{
	drain_free(drain);
	drain->noted = true;
	drain->blind = open_list(lanes, generation, &drain->theirs) == -1;
	connections_sort(&drain->theirs);
}

void
drain_exclude(struct drain *drain, const struct drain *older)
{
	connections_keep(&drain->theirs, &older->theirs, false);
}

void
drain_begin(struct drain *drain, msec_t idle, msec_t grace, bool hasty)
{
	drain->began = drain->busy_at = drain->shrunk_at = clock_now();
	drain->fewest = drain->theirs.count;
	drain->hasty = hasty;
	drain->idle_until = clock_after(hasty ? 0 : idle);
	drain->long_until = MAX(drain->idle_until, clock_after(grace));
}

static bool
is_unanswered(const struct connection *c)
{
	return c->unread ||
	    (c->asked && (!c->answered || c->since_received < c->since_sent));
}

/* It has long waited for its answer, or has long been getting it. */
static bool
is_long(const struct connection *c)
{
	if (is_unanswered(c))
		return c->since_sent >= LONG_TIME;
	return c->answered && c->since_received >= LONG_TIME &&
	    (c->unsent ||
		(c->since_sent < SENDING_GAP &&
		    c->since_sent + TICK < c->since_received));
}

/* A new connection has yet to ask, and within a tick the order is unknown. */
static bool
may_be_busy(const struct connection *c)
{
	return is_unanswered(c) || c->unsent ||
	    c->since_received < (c->asked ? TICK : MOMENT);
}

static bool
has_queue(const struct lanes *lanes, unsigned generation)
{
	ARRAY_FOREACH(port, lanes) {
		const struct lane *lane = port_lane(port, generation);

		if (lane != nullptr && !lane->current && lane_has_queue(lane))
			return true;
	}
	return false;
}

/*
 * One that came just after the steering was noted too, and may be waiting for
 * the next generation.  It is, if it stayed queued while our queue was empty.
 */
static void
parked_drop(struct drain *drain, struct connections *open, bool our_queue)
{
	size_t kept = 0;

	ARRAY_FOREACH(each, open) {
		struct connection *last =
		    connections_find(&drain->theirs, each);

		if (our_queue || !last->queued || !each->queued)
			open->at[kept++] = *each;
		last->queued = each->queued;
	}
	open->count = kept;
}

bool
drain_is_over(struct drain *drain, const struct lanes *lanes,
    unsigned generation)
{
	if (!drain->noted || !clock_passed(drain->look_at))
		return !drain->noted;
	const bool queued = has_queue(lanes, generation),
		   late = clock_passed(drain->idle_until);
	struct connections open = {};
	bool busy = queued, extended = false;

	if (drain->theirs.count > 0)
		drain->blind |= open_list(lanes, generation, &open) == -1;
	connections_keep(&open, &drain->theirs, true);
	if (drain->hasty)
		parked_drop(drain, &open, queued);
	ARRAY_FOREACH(each, &open) {
		extended |= !drain->hasty && is_long(each);
		busy |= may_be_busy(each);
	}
	free(open.at);
	const msec_t now = clock_now();

	if (open.count < drain->fewest) {
		drain->fewest = open.count;
		drain->shrunk_at = now;
	}
	/* What is queued would be lost, whatever handler the server has. */
	extended |= queued && now < drain->shrunk_at + QUEUE_PATIENCE;
	extended &= now < drain->long_until;
	if (extended || (queued && !late))
		drain->busy_at = now;
	drain->look_at = now +
	    (late && !extended ?
		    1 :
		    MIN(1 + (now - drain->began) / 8, LOOK_PAUSE_MAX));
	/* A request that we cannot see may still be under way. */
	if (open.count == 0 && !queued)
		return !drain->blind ||
		    (late && now >= drain->busy_at + BLIND_TIME);
	return late && !extended &&
	    (!busy || now - MOMENT >= MAX(drain->idle_until, drain->busy_at));
}

void
drain_free(struct drain *drain)
{
	free(drain->theirs.at);
	*drain = (struct drain){};
}
