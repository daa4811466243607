#include <sys/param.h>

#include <netinet/tcp.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/retry.h"
#include "binder.h"
#include "members.h"
#include "proc/caller.h"
#include "proc/memory.h"
#include "steer.h"

/* How long one call may hold up the server's others. */
#define READ_TIME (5 * SECOND)
#define JOIN_TIME ((msec_t)200)

/* So many calls a turn, so that a server that never stops cannot hold the loop.
 */
enum { CALLS_MAX = 16 };

struct reading {
	struct trapped call;
	struct address address; /* its length is 0 if it could not be read */
};

static int
option_get(int fd, int name)
{
	int value = -1;

	RETRY(getsockopt(fd, SOL_SOCKET, name, &value,
	    &(socklen_t){ sizeof(value) }));
	return value;
}

/* SO_REUSEADDR is for TCP, to get past the connections of older lanes. */
static void
group_allow(int fd, int type)
{
	const int on = 1;

	RETRY(setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof(on)));
	if (type == SOCK_STREAM)
		RETRY(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on,
		    sizeof(on)));
}

/* Gives the server a lane in place of its socket, with what it had set on that.
 */
static void
lane_hand_over(const struct binder *binder, const struct lane *lane)
{
	static const struct {
		int level, name;
	} options[] = { { SOL_SOCKET, SO_KEEPALIVE },
		{ SOL_SOCKET, SO_BROADCAST }, { SOL_SOCKET, SO_TIMESTAMP },
		{ SOL_SOCKET, SO_RCVTIMEO }, { SOL_SOCKET, SO_LINGER },
		{ IPPROTO_TCP, TCP_NODELAY }, { IPPROTO_TCP, TCP_DEFER_ACCEPT },
		{ IPPROTO_TCP, TCP_KEEPIDLE }, { IPPROTO_IP, IP_PKTINFO },
		{ IPPROTO_IPV6, IPV6_RECVPKTINFO } };
	const struct trapped *call = &binder->call;

	for (size_t i = 0; i < LENGTH(options); i++) {
		char value[16];
		socklen_t size = sizeof(value);

		if (getsockopt(call->socket, options[i].level, options[i].name,
			value, &size) == 0)
			setsockopt(lane->fd, options[i].level, options[i].name,
			    value, size);
	}
	trap_return(binder->trap, call,
	    trap_replace(binder->trap, call, lane->fd) == 0 ? 0 : errno);
}

/* A UDP socket that has been connected is a client's. */
static bool
is_in_use(const struct lane *lane, const struct inodes *held)
{
	struct sockaddr_storage peer;

	return inodes_have(held, lane->inode) &&
	    getpeername(lane->fd, (struct sockaddr *)&peer,
		&(socklen_t){ sizeof(peer) }) == -1;
}

void
binder_prune(const struct binder *binder, struct lanes *lanes, bool final)
{
	struct inodes held = { 0 };

	if (binder->trap != -1 && members_sockets(&binder->guard, &held) == 0)
		ARRAY_FOREACH(port, lanes) {
			struct lane *lane = port_lane(port, binder->generation);

			if (lane == NULL || is_in_use(lane, &held))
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
	    (lanes_find(lanes, address) != NULL ||
		!clock_passed(binder->open_until));
}

static void
listen_answer(struct binder *binder, struct lanes *lanes,
    const struct address *address)
{
	struct trapped *call = &binder->call;
	struct port *port = lanes_find(lanes, address);
	const struct lane *lane =
	    port != NULL ? lanes_claim(lanes, port, binder->generation) : NULL;
	const int backlog = (int)call->address;

	if (lane != NULL) {
		listen(lane->fd, backlog);
		lane_hand_over(binder, lane);
		return;
	}
	/* With SO_REUSEPORT, which the server may set too, nothing else refuses
	 * it. */
	if (port == NULL &&
	    port_has_intruder(&(struct port){ .address = *address })) {
		trap_return(binder->trap, call, EADDRINUSE);
		return;
	}
	group_allow(call->socket, SOCK_STREAM);
	int result = listen(call->socket, backlog);

	if (result == 0) {
		result = lanes_add(lanes, address, call->socket, backlog,
		    binder->generation);
		call->socket = -1;
	}
	trap_return(binder->trap, call, result == 0 ? 0 : errno);
}

/* The kernel does not tell a port that it chose from a fixed one, but bind did.
 */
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
	    option_get(call->socket, SO_ACCEPTCONN) == 0 &&
	    is_open(binder, lanes, &address) &&
	    was_bound_fixed(binder, &address)) {
		listen_answer(binder, lanes, &address);
		return;
	}
	if (address_path(&address) != NULL && lanes->count == 0)
		snprintf(binder->hint, sizeof(binder->hint),
		    "it binds a Unix path, which cannot be swapped; give it the socket with -l %s",
		    address_format(&address, text));
	trap_continue(binder->trap, call);
}

/* A UDP socket joins its group in the bind, which we let the kernel make. */
static bool
datagram_join(struct binder *binder, struct lanes *lanes, struct port *port,
    const struct address *address)
{
	struct trapped *call = &binder->call;
	const bool may_bind = address_port(address) >= IPPORT_RESERVED ||
	    proc_user(call->tid) == 0;
	const struct lane *lane = port != NULL && may_bind ?
	    lanes_claim(lanes, port, binder->generation) :
	    NULL;

	if (lane != NULL) {
		lane_hand_over(binder, lane);
		return true;
	}
	if (port == NULL &&
	    port_has_intruder(&(struct port){ .address = *address }))
		return false;
	group_allow(call->socket, SOCK_DGRAM);
	fd_close(binder->joining);
	binder->joining = call->socket;
	binder->patient_until = clock_after(JOIN_TIME);
	call->socket = -1;
	return false;
}

static void
mismatch_note(struct binder *binder, const struct lanes *lanes,
    const struct address *asked)
{
	char text[ADDRESS_SIZE], held[ADDRESS_SIZE];

	ARRAY_FOREACH(port, lanes)
		if (port->address.type == asked->type &&
		    address_port(&port->address) == address_port(asked) &&
		    port_lane(port, binder->generation) == NULL)
			snprintf(binder->hint, sizeof(binder->hint),
			    "it asked for %s, where the last release had %s",
			    address_format(asked, text),
			    address_format(&port->address, held));
}

/* Returns true if it has answered.  A server's second bind fails as it would
 * have. */
static bool
bind_prepare(struct binder *binder, struct lanes *lanes,
    const struct address *address)
{
	struct port *port = lanes_find(lanes, address);
	const int socket = binder->call.socket;

	setbit(binder->asked, address_port(address));
	if (port == NULL)
		mismatch_note(binder, lanes, address);
	else if (port_lane(port, binder->generation) != NULL) {
		binder_prune(binder, lanes, false);
		if (port_lane(port, binder->generation) != NULL &&
		    option_get(socket, SO_REUSEPORT) != 1)
			return false;
	}
	if (address->type == SOCK_DGRAM)
		return datagram_join(binder, lanes, port, address);
	if (port != NULL)
		group_allow(socket, SOCK_STREAM);
	return false;
}

/* Only an address of this machine can be bound. */
static bool
is_local(struct address address)
{
	const int fd =
	    socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	address.in.sin_port = 0;
	const bool elsewhere = fd != -1 &&
	    bind(fd, &address.any, address.length) == -1 &&
	    errno == EADDRNOTAVAIL;

	fd_close(fd);
	return !elsewhere;
}

static void
connect_prepare(const struct binder *binder, const struct lanes *lanes,
    const struct address *address)
{
	ARRAY_FOREACH(port, lanes)
		if (address_port(&port->address) == address_port(address) &&
		    is_local(*address))
			steer_mark(binder->call.socket);
}

/* Keeps only the fields that getsockname(2) would give, so that addresses
 * compare. */
static void
address_read(void *context)
{
	struct reading *reading = context;
	const struct trapped *call = &reading->call;
	struct address *address = &reading->address;
	struct sockaddr_in6 raw = { 0 };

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
	    reading != NULL && reading->address.length != 0 ?
	    &reading->address :
	    NULL;
	bool answered = false;

	if (address != NULL && binder->call.kind == CALL_CONNECT)
		connect_prepare(binder, lanes, address);
	else if (address != NULL && is_open(binder, lanes, address))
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
		const int protocol = option_get(call->socket, SO_PROTOCOL);
		const struct reading reading = { *call,
			{ .type = protocol == IPPROTO_UDP ? SOCK_DGRAM :
							    SOCK_STREAM } };

		binder->patient_until = clock_after(READ_TIME);
		if ((protocol == IPPROTO_TCP || protocol == IPPROTO_UDP) &&
		    (binder->reading = errand_start(address_read, &reading,
			 sizeof(reading))) != NULL)
			return;
		trap_continue(binder->trap, call);
	}
	call_end(binder);
}

bool
binder_is_joining(const struct binder *binder)
{
	return binder->joining != -1 && binder->reading == NULL &&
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
	if (binder->reading != NULL &&
	    (errand_result(binder->reading) != NULL ||
		clock_passed(binder->patient_until)))
		reading_finish(binder, lanes, errand_result(binder->reading));
	joining_check(binder, lanes);
	for (int i = 0; i < CALLS_MAX && binder->reading == NULL &&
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
	if (binder->reading != NULL)
		waits_until(waits, binder->patient_until);
	else if (binder_is_joining(binder))
		waits_until(waits, clock_after(1));
	else
		waits_add(waits, binder->trap, POLLIN);
}

void
binder_close(struct binder *binder)
{
	if (binder->reading != NULL)
		call_end(binder);
	fd_close(binder->trap);
	fd_close(binder->joining);
	binder->trap = binder->joining = -1;
}
