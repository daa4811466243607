#include <sys/stat.h>

#include <arpa/inet.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/msg.h"
#include "base/retry.h"
#include "port.h"
#include "proc/listener.h"
#include "sockopt.h"
#include "steer.h"
#include "waits.h"

struct lane *
port_lane(const struct port *port, unsigned generation)
{
	ARRAY_FOREACH(lane, &port->lanes)
		if (generation != 0 &&
		    (lane->owner == generation || lane->heir == generation))
			return lane;
	return nullptr;
}

struct lane *
port_current(const struct port *port)
{
	ARRAY_FOREACH(lane, &port->lanes)
		if (lane->current)
			return lane;
	return nullptr;
}

struct lane *
port_append(struct port *port, int fd, unsigned owner)
{
	struct lane lane = { .fd = fd,
		.owner = owner,
		.current = port_current(port) == nullptr };
	struct stat st;

	if (RETRY(fstat(fd, &st)) == 0) {
		lane.inode = st.st_ino;
		if (ARRAY_PUSH(&port->lanes, lane) == 0)
			return &port->lanes.at[port->lanes.count - 1];
	}
	shutdown(fd, SHUT_RDWR);
	fd_close(fd);
	return nullptr;
}

struct lane *
port_grow(struct port *port, unsigned owner)
{
	const struct address *address = &port->address;
	const int fd = port->lanes.count == 0 ?
	    -1 :
	    sockopt_clone(port->lanes.at[0].fd, address);

	if (fd != -1 && sockopt_allow_group(fd, address->type) == 0 &&
	    fcntl(fd, F_SETFL, port->flags) == 0 &&
	    bind(fd, &address->any, address->length) == 0 &&
	    (address->type != SOCK_STREAM || listen(fd, port->backlog) == 0))
		return port_append(port, fd, owner);
	fd_close(fd);
	return nullptr;
}

void
port_choose(struct port *port, struct lane *chosen)
{
	ARRAY_FOREACH(lane, &port->lanes)
		lane->current = lane == chosen;
}

/* A UDP socket that is connected has left its group, and has no users. */
int
port_steer(const struct port *port, unsigned trial)
{
	if (port->lanes.count == 0)
		return 0;
	const struct lane *first = port->lanes.at,
			  *users = port_current(port) ?: first,
			  *probes = port_lane(port, trial) ?: users;

	return RETRY(steer_group(users->fd, (size_t)(users - first),
		   (size_t)(probes - first))) == -1 &&
		(port->lanes.count > 1 || !lane_is_connected(users)) ?
	    -1 :
	    0;
}

/* As in the kernel, the last lane takes the place of the one that has left. */
static int
lane_unlist(struct port *port, struct lane *lane)
{
	const int fd = lane->fd;

	*lane = port->lanes.at[--port->lanes.count];
	return fd;
}

/*
 * Until we steer again, what was meant for the last lane goes to any.  That is
 * harmless only if it gets nothing, or if no other lane is left.
 */
static bool
may_remove(const struct port *port, const struct lane *lane, unsigned trial)
{
	const struct lane *last = &port->lanes.at[port->lanes.count - 1];

	if (lane->owner != 0 || (lane->current && port->kept))
		return false;
	return lane == last || port->lanes.count == 2 ||
	    (!last->current && last != port_lane(port, trial));
}

/*
 * A close alone would act late if a forked child still had a copy.  The only
 * lane of a port has no place to keep, and is left to whoever may still have
 * it.
 */
static void
lane_remove(struct port *port, struct lane *lane, unsigned trial)
{
	if (port->address.type == SOCK_STREAM && port->lanes.count > 1)
		RETRY(shutdown(lane->fd, SHUT_RDWR));
	close(lane_unlist(port, lane));
	port_steer(port, trial);
}

/* Lowest first, which moves a new lane to where it blocks no removal. */
void
port_tidy(struct port *port, unsigned trial)
{
	for (size_t i = 0; i < port->lanes.count;)
		if (may_remove(port, &port->lanes.at[i], trial)) {
			lane_remove(port, &port->lanes.at[i], trial);
			i = 0;
		} else
			i++;
}

/* Users need the current lane, so that one listens again, in the last place. */
void
port_mend(struct port *port, unsigned trial)
{
	const struct address *address = &port->address;
	char text[ADDRESS_SIZE];

	for (size_t i = port->lanes.count;
	    address->type == SOCK_STREAM && i > 0; i--) {
		const struct lane lane = port->lanes.at[i - 1];

		if (!(events_now(lane.fd, 0) & POLLHUP))
			continue;
		lane_unlist(port, &port->lanes.at[i - 1]);
		/* A port that the kernel chose has been released. */
		if (lane.current)
			(void)!bind(lane.fd, &address->any, address->length);
		if (lane.current &&
		    RETRY(listen(lane.fd, port->backlog)) == 0) {
			port->lanes.at[port->lanes.count++] = lane;
			msg_log("a generation shut %s down; it listens again",
			    address_format(address, text));
		} else
			close(lane.fd);
		port_steer(port, trial);
	}
}

static bool
is_lane(const struct port *port, ino_t inode)
{
	ARRAY_FOREACH(lane, &port->lanes)
		if (lane->inode == inode)
			return true;
	return false;
}

bool
port_has_intruder(const struct port *port)
{
	const struct address *address = &port->address;
	const bool six = address->any.sa_family == AF_INET6;
	struct listeners listeners = {};
	char host[INET6_ADDRSTRLEN];
	bool found = false;

	inet_ntop(address->any.sa_family,
	    six ? (const void *)&address->in6.sin6_addr : &address->in.sin_addr,
	    host, sizeof(host));
	listeners_load(&listeners, address_port(address));
	ARRAY_FOREACH(each, &listeners)
		found |= (each->protocol == PROTOCOL_UDP) ==
			(address->type == SOCK_DGRAM) &&
		    strcmp(each->address, host) == 0 &&
		    !is_lane(port, each->inode);
	free(listeners.at);
	return found;
}

bool
lane_is_connected(const struct lane *lane)
{
	struct sockaddr_storage peer;
	const int error = errno;
	const bool connected = getpeername(lane->fd, (struct sockaddr *)&peer,
				   &(socklen_t){ sizeof(peer) }) == 0;

	errno = error;
	return connected;
}

bool
lane_has_queue(const struct lane *lane)
{
	return events_now(lane->fd, POLLIN) & POLLIN;
}
