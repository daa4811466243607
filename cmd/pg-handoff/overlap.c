#include <errno.h>

#include "base/fd.h"
#include "overlap.h"
#include "sockopt.h"

/* The host of an address, with one of IPv4 written as IPv6 maps it. */
struct host {
	struct in6_addr ip;
	bool only6;
};

static struct host
host_of(const struct address *address, int fd)
{
	if (address->any.sa_family == AF_INET6)
		return (struct host){ address->in6.sin6_addr,
			sockopt_get(fd, IPPROTO_IPV6, IPV6_V6ONLY) == 1 };
	return (struct host){ .ip.s6_addr32 = { 0, 0, htonl(0xffff),
				  address->in.sin_addr.s_addr } };
}

static bool
covers(const struct host *wide, const struct host *narrow)
{
	const bool four = IN6_IS_ADDR_V4MAPPED(&narrow->ip);

	if (IN6_IS_ADDR_UNSPECIFIED(&wide->ip))
		return !four || !wide->only6;
	if (IN6_IS_ADDR_V4MAPPED(&wide->ip) && wide->ip.s6_addr32[3] == 0)
		return four;
	return IN6_ARE_ADDR_EQUAL(&wide->ip, &narrow->ip);
}

bool
overlap_port(const struct port *port, const struct address *address, int fd)
{
	if (port->lanes.count == 0 || port->address.type != address->type ||
	    address_port(&port->address) != address_port(address))
		return false;
	const struct host held = host_of(&port->address, port->lanes.at[0].fd),
			  asked = host_of(address, fd);

	return covers(&held, &asked) || covers(&asked, &held);
}

/* The kernel sets IPV6_V6ONLY by itself, in a bind to one address. */
bool
overlap_is_whole(const struct port *port, const struct address *address, int fd)
{
	const struct host asked = host_of(address, fd);

	return address_equal(&port->address, address) &&
	    (port->lanes.count == 0 || !IN6_IS_ADDR_UNSPECIFIED(&asked.ip) ||
		asked.only6 == host_of(address, port->lanes.at[0].fd).only6);
}

int
overlap_bind_error(const struct address *address, int fd)
{
	const int trial = sockopt_clone(fd, address);
	const int error =
	    trial == -1 || bind(trial, &address->any, address->length) == -1 ?
	    errno :
	    0;

	fd_close(trial);
	return error;
}
