#include <sys/socket.h>

#include <linux/filter.h>
#include <net/if_arp.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>

#include <errno.h>

#include "base/address.h"
#include "base/array.h"
#include "base/fd.h"
#include "steer.h"

enum { PROBE_HOPS = 1 };

#define HEADER_BYTE(offset) \
	BPF_STMT(BPF_LD | BPF_B | BPF_ABS, SKF_NET_OFF + (int)(offset))

int
steer_group(int member_fd, size_t users, size_t probes)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, SKF_AD_OFF + SKF_AD_HATYPE),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARPHRD_LOOPBACK, 0, 7),
		/* The first four bits are the version of IP. */
		HEADER_BYTE(0),
		BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 6 << 4, 2, 0),
		HEADER_BYTE(offsetof(struct iphdr, ttl)),
		BPF_STMT(BPF_JMP | BPF_JA, 1),
		HEADER_BYTE(offsetof(struct ip6_hdr, ip6_hlim)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PROBE_HOPS, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, probes),
		BPF_STMT(BPF_RET | BPF_K, users),
	};
	const struct sock_fprog program = { LENGTH(code), code };

	return setsockopt(member_fd, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF,
	    &program, sizeof(program));
}

/* An IPv6 socket may talk IPv4, so it needs both; any other fails one. */
void
steer_mark(int fd)
{
	const int hops = PROBE_HOPS;

	setsockopt(fd, IPPROTO_IP, IP_TTL, &hops, sizeof(hops));
	setsockopt(fd, IPPROTO_IPV6, IPV6_UNICAST_HOPS, &hops, sizeof(hops));
}

/* A listener for both versions is reached by IPv4, which every host has. */
static void
address_make_local(struct address *address, int listener)
{
	struct in6_addr *host = &address->in6.sin6_addr;
	int only6 = 1;

	if (address->any.sa_family == AF_INET &&
	    address->in.sin_addr.s_addr == htonl(INADDR_ANY))
		address->in.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	if (address->any.sa_family != AF_INET6 ||
	    !IN6_IS_ADDR_UNSPECIFIED(host))
		return;
	getsockopt(listener, IPPROTO_IPV6, IPV6_V6ONLY, &only6,
	    &(socklen_t){ sizeof(only6) });
	if (only6)
		*host = in6addr_loopback;
	else {
		address->in = (struct sockaddr_in){ .sin_family = AF_INET,
			.sin_port = address->in6.sin6_port,
			.sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
		address->length = sizeof(address->in);
	}
}

/* The incumbent would answer an unmarked probe, so the mark is checked. */
static bool
is_marked(int fd, sa_family_t family)
{
	int hops = 0;

	return family == AF_UNIX ||
	    (getsockopt(fd, family == AF_INET ? IPPROTO_IP : IPPROTO_IPV6,
		 family == AF_INET ? IP_TTL : IPV6_UNICAST_HOPS, &hops,
		 &(socklen_t){ sizeof(hops) }) == 0 &&
		hops == PROBE_HOPS);
}

int
steer_connect(int listener)
{
	struct address address;

	if (address_of(listener, &address) == -1)
		return -1;
	address_make_local(&address, listener);
	const int fd = socket(address.any.sa_family,
	    address.type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd == -1)
		return -1;
	steer_mark(fd);
	if (is_marked(fd, address.any.sa_family) &&
	    (connect(fd, &address.any, address.length) == 0 ||
		errno == EINPROGRESS))
		return fd;
	fd_close(fd);
	return -1;
}
