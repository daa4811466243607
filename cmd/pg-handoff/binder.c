#include <sys/param.h>
#include <sys/stat.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/retry.h"
#include "binder.h"
#include "epolls.h"
#include "members.h"
#include "overlap.h"
#include "proc/caller.h"
#include "proc/memory.h"
#include "sockopt.h"
#include "steer.h"

/* How long one call may hold up the server's others. */
static constexpr msec_t READ_TIME = 5 * SECOND;
static constexpr msec_t JOIN_TIME = 200;

/* So many calls a turn, lest a server that never stops hold the loop. */
enum { CALLS_MAX = 16 };

struct reading {
	struct trapped call;
	struct address address; /* its length is 0 if it could not be read */
};

/* Gives the server a lane in place of its socket, with that one's options. */
static void
lane_hand_over(const struct binder *binder, const struct lane *lane)
{
	const struct trapped *call = &binder->call;

	sockopt_copy(call->socket, lane->fd);
	trap_return(binder->trap, call,
	    RETRY(epolls_follow(call, lane->fd)) == 0 &&
		    trap_replace(binder->trap, call, lane->fd) == 0 ?
		0 :
		errno);
}

void
binder_prune(const struct binder *binder, struct lanes *lanes, bool final)
{
	struct inodes held = {};

	if (binder->trap != -1 && members_sockets(&binder->guard, &held) == 0)
		ARRAY_FOREACH(port, lanes) {
			struct lane *lane = port_lane(port, binder->generation);

			if (lane == nullptr ||
			    (inodes_have(&held, lane->inode) &&
				!lane_is_connected(lane)))
				continue;
			port->kept &= !(final && lane->current);
			lane_release(lane, binder->generation);
		}
	free(held.at);
}

static bool
is_open(const struct binder *binder, const struct lanes *lanes,
    const struct address *address)
{
	return address_port(address) != 0 &&
	    (lanes_find(lanes, address) != nullptr ||
		!clock_passed(binder->open_until));
}

static void
listen_answer(struct binder *binder, struct lanes *lanes,
    const struct address *address)
{
	struct trapped *call = &binder->call;
	struct port *port = lanes_find(lanes, address);
	const struct lane *lane = port != nullptr ?
	    lanes_claim(lanes, port, binder->generation) :
	    nullptr;
	const int backlog = (int)call->address;

	if (lane != nullptr) {
		listen(lane->fd, backlog);
		lane_hand_over(binder, lane);
		return;
	}
	/* If the server has set SO_REUSEPORT, nothing else would refuse it. */
	if (port == nullptr &&
	    port_has_intruder(&(struct port){ .address = *address })) {
		trap_return(binder->trap, call, EADDRINUSE);
		return;
	}
	if (sockopt_allow_group(call->socket, SOCK_STREAM) == -1 ||
	    listen(call->socket, backlog) == -1) {
		trap_return(binder->trap, call, errno);
		return;
	}
	const int result = lanes_add(lanes, address, call->socket, backlog,
	    binder->generation);

	call->socket = -1;
	trap_return(binder->trap, call, result == 0 ? 0 : errno);
}

/* Only the bind shows whether the kernel chose the port. */
static bool
was_bound_fixed(const struct binder *binder, const struct address *address)
{
	return isset(binder->asked, address_port(address));
}

static void
listen_take(struct binder *binder, struct lanes *lanes)
{
	const struct trapped *call = &binder->call;
	char text[ADDRESS_SIZE];
	struct address address;

	if (RETRY(address_of(call->socket, &address)) == 0 &&
	    address.type == SOCK_STREAM &&
	    sockopt_get(call->socket, SOL_SOCKET, SO_ACCEPTCONN) == 0 &&
	    !sockopt_is_decoy(call->socket) &&
	    is_open(binder, lanes, &address) &&
	    was_bound_fixed(binder, &address)) {
		listen_answer(binder, lanes, &address);
		return;
	}
	if (address_path(&address) != nullptr && lanes->count == 0)
		snprintf(binder->hint, sizeof(binder->hint),
		    "it binds a Unix path, which cannot be swapped; give it the socket with -l %s",
		    address_format(&address, text));
	trap_continue(binder->trap, call);
}

/* The kernel would want the right to the port, and the user of its group. */
static bool
may_join(const struct trapped *call, const struct port *port)
{
	struct stat theirs, ours;

	return port != nullptr && port->lanes.count > 0 &&
	    (address_port(&port->address) >= IPPORT_RESERVED ||
		caller_may_bind_low(call->tid)) &&
	    fstat(call->socket, &theirs) == 0 &&
	    fstat(port->lanes.at[0].fd, &ours) == 0 &&
	    theirs.st_uid == ours.st_uid;
}

/*
 * A UDP socket joins its group in the bind, which we let the kernel make.  So
 * we check the rights of a server that gets a lane without one, and try a new
 * port first.  Returns true if it has answered.
 */
static bool
datagram_join(struct binder *binder, struct lanes *lanes, struct port *port,
    const struct address *address)
{
	struct trapped *call = &binder->call;
	const struct lane *lane = may_join(call, port) ?
	    lanes_claim(lanes, port, binder->generation) :
	    nullptr;

	if (lane != nullptr) {
		lane_hand_over(binder, lane);
		return true;
	}
	if (port == nullptr &&
	    (port_has_intruder(&(struct port){ .address = *address }) ||
		overlap_bind_error(address, call->socket) == EADDRINUSE))
		return false;
	sockopt_allow_group(call->socket, SOCK_DGRAM);
	fd_close(binder->joining);
	binder->joining = call->socket;
	binder->patient_until = clock_after(JOIN_TIME);
	call->socket = -1;
	return false;
}

/*
 * A server that tries an address, and closes it, must find it free again.  Its
 * lane may have been released already, and not yet removed.
 */
static void
closed_lanes_drop(const struct binder *binder, struct lanes *lanes,
    const struct address *address)
{
	const int fd = binder->call.socket;

	ARRAY_FOREACH(port, lanes) {
		if (!overlap_port(port, address, fd) ||
		    (port->kept &&
			port_lane(port, binder->generation) == nullptr))
			continue;
		const bool moves = !overlap_is_whole(port, address, fd);

		binder_prune(binder, lanes,
		    moves && binder->generation == lanes->serving);
		if (moves)
			lanes_step(lanes, true);
		return;
	}
}

/*
 * Only one group can be steered, so a successor's socket on another address of
 * the port would take users at once.  It may be a mere trial, which has to
 * succeed.  So it gets a decoy, and true is returned.
 */
static bool
decoy_give(struct binder *binder, const struct lanes *lanes,
    const struct address *address)
{
	char asked[ADDRESS_SIZE], held[ADDRESS_SIZE];
	const int fd = binder->call.socket;

	ARRAY_FOREACH(port, lanes) {
		if (!port->kept || !overlap_port(port, address, fd) ||
		    port_lane(port, binder->generation) != nullptr)
			continue;
		snprintf(binder->hint, sizeof(binder->hint),
		    "it asked for %s%s, where the last release had %s",
		    address_format(address, asked),
		    address_equal(address, &port->address) ?
			" with IPV6_V6ONLY changed" :
			"",
		    address_format(&port->address, held));
		sockopt_make_decoy(fd, address->type);
		return true;
	}
	return false;
}

/* Returns true if it has answered. */
static bool
bind_prepare(struct binder *binder, struct lanes *lanes,
    const struct address *address)
{
	const int fd = binder->call.socket;

	setbit(binder->asked, address_port(address));
	closed_lanes_drop(binder, lanes, address);
	struct port *port = lanes_find(lanes, address);

	if ((port == nullptr || !overlap_is_whole(port, address, fd)) &&
	    decoy_give(binder, lanes, address))
		return false;
	/* A server's second bind fails, as it would without us. */
	if (port != nullptr && port_lane(port, binder->generation) != nullptr &&
	    sockopt_get(fd, SOL_SOCKET, SO_REUSEPORT) != 1)
		return false;
	if (address->type == SOCK_DGRAM)
		return datagram_join(binder, lanes, port, address);
	if (port != nullptr)
		sockopt_allow_group(fd, SOCK_STREAM);
	return false;
}

/* Only an address of this machine can be bound. */
static void
connect_prepare(const struct binder *binder, const struct lanes *lanes,
    const struct address *address)
{
	const int fd = binder->call.socket;
	struct address host = *address;

	host.in.sin_port = 0;
	ARRAY_FOREACH(port, lanes)
		if (address_port(&port->address) == address_port(address) &&
		    overlap_bind_error(&host, fd) != EADDRNOTAVAIL)
			steer_mark(fd);
}

/* Keeps only what getsockname(2) would give, so that addresses compare. */
static void
address_read(void *context)
{
	struct reading *reading = context;
	const struct trapped *call = &reading->call;
	struct address *address = &reading->address;
	struct sockaddr_in6 raw = {};

	if (!memory_read(call->tid, call->address, &raw,
		MIN(call->length, sizeof(raw))))
		return;
	if (raw.sin6_family == AF_INET6) {
		raw.sin6_flowinfo = 0;
		memcpy(&address->room, &raw,
		    address->length = sizeof(address->in6));
	} else if (raw.sin6_family == AF_INET) {
		memcpy(&address->room, &raw,
		    offsetof(struct sockaddr_in, sin_zero));
		address->length = sizeof(address->in);
	}
}

static void
call_end(struct binder *binder)
{
	fd_close(binder->call.socket);
	errand_drop(&binder->reading);
}

static void
reading_finish(struct binder *binder, struct lanes *lanes,
    const struct reading *reading)
{
	const struct address *address =
	    reading != nullptr && reading->address.length != 0 ?
	    &reading->address :
	    nullptr;
	bool answered = false;

	if (address != nullptr && binder->call.kind == CALL_CONNECT)
		connect_prepare(binder, lanes, address);
	else if (address != nullptr && is_open(binder, lanes, address))
		answered = bind_prepare(binder, lanes, address);
	if (!answered)
		trap_continue(binder->trap, &binder->call);
	call_end(binder);
}

static void
call_begin(struct binder *binder, struct lanes *lanes)
{
	const struct trapped *call = &binder->call;

	if (call->socket == -1 && errno != EBADF)
		snprintf(binder->hint, sizeof(binder->hint),
		    "its sockets cannot be taken (%m); give it one with -l");
	if (call->socket == -1 || caller_is_elsewhere(call->tid))
		trap_continue(binder->trap, call);
	else if (call->kind == CALL_LISTEN)
		listen_take(binder, lanes);
	else {
		const int protocol =
		    sockopt_get(call->socket, SOL_SOCKET, SO_PROTOCOL);
		const struct reading reading = { *call,
			{ .type = protocol == IPPROTO_UDP ? SOCK_DGRAM :
							    SOCK_STREAM } };

		binder->patient_until = clock_after(READ_TIME);
		if ((protocol == IPPROTO_TCP || protocol == IPPROTO_UDP) &&
		    (binder->reading = errand_start(address_read, &reading,
			 sizeof(reading))) != nullptr)
			return;
		trap_continue(binder->trap, call);
	}
	call_end(binder);
}

bool
binder_is_joining(const struct binder *binder)
{
	return binder->joining != -1 && binder->reading == nullptr &&
	    !clock_passed(binder->patient_until);
}

static void
joining_check(struct binder *binder, struct lanes *lanes)
{
	struct address address;

	if (binder->joining == -1 ||
	    address_of(binder->joining, &address) == -1 ||
	    address_port(&address) == 0)
		return;
	if (was_bound_fixed(binder, &address))
		lanes_add(lanes, &address, binder->joining, 0,
		    binder->generation);
	else
		close(binder->joining);
	binder->joining = -1;
}

void
binder_step(struct binder *binder, struct lanes *lanes)
{
	if (binder->trap == -1)
		return;
	if (binder->reading != nullptr &&
	    (errand_result(binder->reading) != nullptr ||
		clock_passed(binder->patient_until)))
		reading_finish(binder, lanes, errand_result(binder->reading));
	joining_check(binder, lanes);
	for (int i = 0; i < CALLS_MAX && binder->reading == nullptr &&
	    !binder_is_joining(binder) &&
	    trap_next(binder->trap, &binder->call);
	    i++)
		call_begin(binder, lanes);
	if (!binder->closed && clock_passed(binder->open_until)) {
		binder->closed = true;
		binder_prune(binder, lanes, true);
	}
	if (events_now(binder->trap, 0) & POLLHUP)
		binder_close(binder);
}

void
binder_wait(const struct binder *binder, struct waits *waits)
{
	if (binder->trap != -1 && !binder->closed)
		waits_until(waits, binder->open_until);
	if (binder->reading != nullptr)
		waits_until(waits, binder->patient_until);
	else if (binder_is_joining(binder))
		waits_until(waits, clock_after(1));
	else
		waits_add(waits, binder->trap, POLLIN);
}

void
binder_close(struct binder *binder)
{
	if (binder->reading != nullptr)
		call_end(binder);
	fd_close(binder->trap);
	fd_close(binder->joining);
	binder->trap = binder->joining = -1;
}
