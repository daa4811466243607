#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "lanes.h"

struct port *
lanes_find(const struct lanes *lanes, const struct address *address)
{
	ARRAY_FOREACH(port, lanes)
		if (address_equal(&port->address, address))
			return port;
	return nullptr;
}

static struct port *
port_open(struct lanes *lanes, const struct address *address,
    unsigned generation)
{
	const struct port port = { .address = *address,
		.since = generation,
		.kept = generation == 0 || generation == lanes->serving };

	return ARRAY_PUSH(lanes, port) == 0 ? &lanes->at[lanes->count - 1] :
					      nullptr;
}

/*
 * A UDP socket gets a group, and so can be steered, only if it had SO_REUSEPORT
 * before its bind.  So the first one, which proved the port free, is replaced.
 */
int
lanes_adopt(struct lanes *lanes, struct slot *slot, int backlog)
{
	struct port *port = port_open(lanes, &slot->address, 0);
	const int fd = slot->fd;

	if (port == nullptr || (port->flags = fcntl(fd, F_GETFL)) == -1)
		return -1;
	port->backlog = backlog;
	slot->fd = -1;
	if (port_append(port, fd, 0) == nullptr)
		return -1;
	if (slot->address.type == SOCK_DGRAM) {
		struct lane *second = port_grow(port, 0);

		if (second == nullptr)
			return -1;
		port_choose(port, second);
		port_tidy(port, 0);
	}
	return port_steer(port, 0);
}

/* A new lane has no traffic yet, so this is when an old one can be removed. */
static int
lane_welcome(const struct lanes *lanes, struct port *port,
    const struct lane *lane)
{
	if (lane == nullptr)
		return -1;
	port_tidy(port, 0);
	return port_steer(port, lanes->trial);
}

int
lanes_add(struct lanes *lanes, const struct address *address, int fd,
    int backlog, unsigned generation)
{
	struct port *port =
	    lanes_find(lanes, address) ?: port_open(lanes, address, generation);

	if (port == nullptr) {
		fd_close(fd);
		return -1;
	}
	port->backlog = backlog;
	struct lane *lane = port_append(port, fd, generation);

	if (lane != nullptr && generation == lanes->serving &&
	    port_current(port)->owner == 0)
		port_choose(port, lane);
	return lane_welcome(lanes, port, lane);
}

struct lane *
lanes_claim(const struct lanes *lanes, struct port *port, unsigned generation)
{
	struct lane *own = port_lane(port, generation),
		    *current = port_current(port);

	if (own != nullptr || current == nullptr || generation < lanes->serving)
		return own;
	if (current->owner == 0)
		current->owner = generation;
	else if (lanes->shared)
		current->heir = generation;
	else
		return nullptr;
	return current;
}

int
lanes_open(struct lanes *lanes, unsigned generation)
{
	ARRAY_FOREACH(port, lanes) {
		const struct lane *lane = port->since == 0 ?
		    lanes_claim(lanes, port, generation) :
		    nullptr;

		/* Its last server may have changed O_NONBLOCK. */
		if (lane != nullptr &&
		    fcntl(lane->fd, F_SETFL, port->flags) == -1)
			return -1;
		if (lane == nullptr && port->since == 0 &&
		    lane_welcome(lanes, port, port_grow(port, generation)) ==
			-1)
			return -1;
	}
	return 0;
}

int
lanes_try(struct lanes *lanes, unsigned generation)
{
	int result = 0;

	lanes->trial = generation;
	ARRAY_FOREACH(port, lanes)
		result |= port_steer(port, generation);
	return result;
}

int
lanes_serve(struct lanes *lanes, unsigned generation)
{
	ARRAY_FOREACH(port, lanes)
		if (port_lane(port, generation) != nullptr)
			port_choose(port, port_lane(port, generation));
	return lanes_try(lanes, 0);
}

bool
lanes_pass_by(const struct lanes *lanes, unsigned generation)
{
	ARRAY_FOREACH(port, lanes) {
		const struct lane *lane = port_lane(port, generation);

		if (lane != nullptr && !lane->current)
			return true;
	}
	return false;
}

/* Where that fails, the next generation takes over the old lane instead. */
void
lanes_hold_back(struct lanes *lanes)
{
	ARRAY_FOREACH(port, lanes) {
		const struct lane *current = port_current(port);
		struct lane *queue = current != nullptr &&
			current->owner != 0 &&
			port->address.type == SOCK_STREAM ?
		    port_grow(port, 0) :
		    nullptr;

		if (queue != nullptr)
			port_choose(port, queue);
	}
	lanes_try(lanes, 0);
}

void
lanes_commit(struct lanes *lanes, unsigned generation, bool complete)
{
	lanes->serving = generation;
	ARRAY_FOREACH(port, lanes)
		port->kept = port->since == 0 ||
		    port_lane(port, generation) != nullptr ||
		    (port->kept && !complete);
}

void
lane_release(struct lane *lane, unsigned generation)
{
	if (lane->owner == generation)
		lane->owner = lane->heir;
	if (lane->heir == generation || lane->heir == lane->owner)
		lane->heir = 0;
}

void
lanes_release(struct lanes *lanes, unsigned generation)
{
	ARRAY_FOREACH(port, lanes)
		ARRAY_FOREACH(lane, &port->lanes)
			lane_release(lane, generation);
}

void
lanes_step(struct lanes *lanes, bool settled)
{
	size_t kept = 0;

	ARRAY_FOREACH(port, lanes) {
		port_mend(port, lanes->trial);
		if (settled)
			port_tidy(port, lanes->trial);
		if (port->lanes.count > 0 || port->since == 0)
			lanes->at[kept++] = *port;
		else
			free(port->lanes.at);
	}
	lanes->count = kept;
}

/* With no events asked for, only a shutdown wakes us, and no traffic. */
void
lanes_wait(const struct lanes *lanes, struct waits *waits)
{
	ARRAY_FOREACH(port, lanes)
		ARRAY_FOREACH(lane, &port->lanes)
			if (port->address.type == SOCK_STREAM)
				waits_add(waits, lane->fd, 0);
}

void
lanes_close(struct lanes *lanes)
{
	ARRAY_FOREACH(port, lanes) {
		ARRAY_FOREACH(lane, &port->lanes)
			close(lane->fd);
		free(port->lanes.at);
	}
	free(lanes->at);
	*lanes = (struct lanes){};
}
