#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/msg.h"
#include "net/inherit.h"
#include "service.h"
#include "trap.h"

static bool
asks_for_sockets(const struct socket_options *opt)
{
	return opt->listen.count > 0 || opt->from != 0 || opt->only.count > 0 ||
	    opt->dialects != 0 || opt->blocking != BLOCKING_KEEP ||
	    opt->backlog != 0 || atoi(getenv("LISTEN_FDS") ?: "0") != 0;
}

int
service_open(struct service *service, const struct socket_options *opt)
{
	service->paths.watch = -1;
	service->backlog = socket_options_backlog(opt);
	service->binds_itself = !asks_for_sockets(opt);
	if (!service->binds_itself)
		return sockets_gather(&service->sockets, opt);
	const char *problem = trap_problem();

	if (problem != nullptr)
		return sockets_fail(&service->sockets,
		    "cannot swap a server that binds its own port here: %s; give it a socket with -l, or allow the calls (systemd: SystemCallFilter=seccomp pidfd_getfd; Docker: --cap-add SYS_PTRACE)",
		    problem);
	return 0;
}

int
service_start(struct service *service, const struct socket_options *opt)
{
	char text[ADDRESS_SIZE];

	if (sockets_adjust(&service->sockets, opt) == -1)
		return -1;
	ARRAY_FOREACH(slot, &service->sockets.slots) {
		paths_add(&service->paths, slot);
		if (slot->grouped && address_port(&slot->address) != 0 &&
		    lanes_adopt(&service->lanes, slot, service->backlog) == -1)
			return sockets_fail(&service->sockets,
			    "cannot steer %s: %m",
			    address_format(&slot->address, text));
	}
	return 0;
}

static bool
is_tcp(const struct slot *slot)
{
	return slot->address.type == SOCK_STREAM &&
	    address_port(&slot->address) != 0;
}

/* Only a TCP listener can be made to listen again.  Returns true if it does. */
static bool
shared_mend(const struct slot *slot, int backlog)
{
	char text[ADDRESS_SIZE];
	struct address now;

	if (!(events_now(slot->fd, POLLRDHUP) & (POLLHUP | POLLRDHUP)))
		return true;
	/* A port that the kernel chose has been released. */
	if (is_tcp(slot))
		(void)!bind(slot->fd, &slot->address.any, slot->address.length);
	const bool mended = is_tcp(slot) && listen(slot->fd, backlog) == 0 &&
	    address_of(slot->fd, &now) == 0 &&
	    address_equal(&now, &slot->address);

	msg_log("a generation shut %s down; %s",
	    address_format(&slot->address, text),
	    mended ? "it listens again" :
		     "restart pg-handoff to serve it again");
	return mended;
}

void
service_step(struct service *service, bool settled)
{
	const struct slots *slots = &service->sockets.slots;

	for (size_t i = 0; i < slots->count; i++)
		service->dead[i] = service->dead[i] ||
		    !shared_mend(&slots->at[i], service->backlog);
	lanes_step(&service->lanes, settled);
	paths_mend(&service->paths);
}

/* With no events asked for, only a shutdown wakes us, and no traffic. */
void
service_wait(const struct service *service, struct waits *waits)
{
	const struct slots *slots = &service->sockets.slots;

	for (size_t i = 0; i < slots->count; i++)
		if (!service->dead[i] && is_tcp(&slots->at[i]))
			waits_add(waits, slots->at[i].fd, 0);
	lanes_wait(&service->lanes, waits);
	paths_wait(&service->paths, waits);
}

bool
service_has_shared(const struct service *service)
{
	ARRAY_FOREACH(slot, &service->sockets.slots)
		if (slot->fd != -1)
			return true;
	return false;
}

int
service_entrances(const struct service *service, unsigned generation,
    struct entrances *entrances)
{
	struct stat st;

	ARRAY_FOREACH(port, &service->lanes) {
		const struct lane *lane = port_lane(port, generation);

		if (lane != nullptr &&
		    ARRAY_PUSH(entrances,
			((struct entrance){ lane->fd, lane->inode,
			    port->address, false })) == -1)
			return -1;
	}
	ARRAY_FOREACH(slot, &service->sockets.slots)
		if (slot->fd != -1 &&
		    (fstat(slot->fd, &st) == -1 ||
			ARRAY_PUSH(entrances,
			    ((struct entrance){ slot->fd, st.st_ino,
				slot->address, true })) == -1))
			return -1;
	return 0;
}

void
service_each_address(const struct service *service, service_visit *visit,
    void *context)
{
	char text[ADDRESS_SIZE];

	ARRAY_FOREACH(slot, &service->sockets.slots)
		visit(address_format(&slot->address, text), context);
	ARRAY_FOREACH(port, &service->lanes)
		if (port->since != 0 && port->kept)
			visit(address_format(&port->address, text), context);
}

static void
problem_visit(const struct address *address, const char *loss,
    service_visit *visit, void *context)
{
	char name[ADDRESS_SIZE], text[ADDRESS_SIZE + 80];

	snprintf(text, sizeof(text),
	    "%s %s; restart pg-handoff to serve it again",
	    address_format(address, name), loss);
	visit(text, context);
}

void
service_each_problem(const struct service *service, service_visit *visit,
    void *context)
{
	const struct slots *slots = &service->sockets.slots;

	for (size_t i = 0; i < slots->count; i++)
		if (service->dead[i])
			problem_visit(&slots->at[i].address, "was shut down",
			    visit, context);
	ARRAY_FOREACH(port, &service->lanes)
		if (port->lanes.count == 0)
			problem_visit(&port->address, "was shut down", visit,
			    context);
	ARRAY_FOREACH(slot, &service->paths)
		if (!service->paths.removing && !slot_has_path(slot))
			problem_visit(&slot->address, "has lost its path",
			    visit, context);
}

/* A path that is looked after is removed only if nobody has its socket. */
void
service_close(struct service *service)
{
	ARRAY_FOREACH(slot, &service->sockets.slots)
		ARRAY_FOREACH(path, &service->paths)
			if (slot->path_inode == path->path_inode)
				slot->path_inode = 0;
	sockets_release(&service->sockets);
	lanes_close(&service->lanes);
	paths_remove(&service->paths);
}
