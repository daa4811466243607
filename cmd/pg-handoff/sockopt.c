#include <sys/stat.h>

#include <netinet/tcp.h>

#include <limits.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/retry.h"
#include "sockopt.h"

#ifndef SO_BINDTOIFINDEX /* Linux 5.0 */
#define SO_BINDTOIFINDEX 62
#endif

/* No network interface has this index. */
enum { NOWHERE = INT_MAX };

struct option_name {
	int level, name;
};

int
sockopt_get(int fd, int level, int name)
{
	int value = -1;

	RETRY(getsockopt(fd, level, name, &value,
	    &(socklen_t){ sizeof(value) }));
	return value;
}

static int
sockopt_set(int fd, int level, int name, int value)
{
	return RETRY(setsockopt(fd, level, name, &value, sizeof(value)));
}

/* SO_REUSEADDR is for TCP, to get past the connections of older lanes. */
int
sockopt_allow_group(int fd, int type)
{
	if (type == SOCK_STREAM &&
	    sockopt_set(fd, SOL_SOCKET, SO_REUSEADDR, 1) == -1)
		return -1;
	return sockopt_set(fd, SOL_SOCKET, SO_REUSEPORT, 1);
}

/* A group takes only sockets that agree in their owner, and in these. */
int
sockopt_clone(int model, const struct address *address)
{
	static const struct option_name options[] = {
		{ IPPROTO_IPV6, IPV6_V6ONLY },
		{ SOL_SOCKET, SO_BINDTOIFINDEX },
		{ SOL_SOCKET, SO_REUSEADDR },
		{ SOL_SOCKET, SO_REUSEPORT },
		{ IPPROTO_IP, IP_FREEBIND },
	};
	const int fd =
	    socket(address->any.sa_family, address->type | SOCK_CLOEXEC, 0);
	struct stat st;
	bool alike = fd != -1 && fstat(model, &st) == 0 &&
	    (st.st_uid == geteuid() || fchown(fd, st.st_uid, (gid_t)-1) == 0);

	for (const struct option_name *each = options;
	    alike && each < options + LENGTH(options); each++) {
		const int value = sockopt_get(model, each->level, each->name);

		alike = value == sockopt_get(fd, each->level, each->name) ||
		    sockopt_set(fd, each->level, each->name, value) == 0;
	}
	if (!alike)
		fd_close(fd);
	return alike ? fd : -1;
}

/* These are the ones that a connection inherits, or that shape a datagram. */
void
sockopt_copy(int from, int to)
{
	static const struct option_name options[] = {
		{ SOL_SOCKET, SO_BROADCAST },
		{ SOL_SOCKET, SO_KEEPALIVE },
		{ SOL_SOCKET, SO_LINGER },
		{ SOL_SOCKET, SO_RCVTIMEO },
		{ SOL_SOCKET, SO_SNDTIMEO },
		{ SOL_SOCKET, SO_TIMESTAMP },
		{ IPPROTO_IP, IP_PKTINFO },
		{ IPPROTO_IP, IP_TOS },
		{ IPPROTO_IPV6, IPV6_RECVPKTINFO },
		{ IPPROTO_TCP, TCP_DEFER_ACCEPT },
		{ IPPROTO_TCP, TCP_FASTOPEN },
		{ IPPROTO_TCP, TCP_KEEPCNT },
		{ IPPROTO_TCP, TCP_KEEPIDLE },
		{ IPPROTO_TCP, TCP_KEEPINTVL },
		{ IPPROTO_TCP, TCP_NODELAY },
		{ IPPROTO_TCP, TCP_USER_TIMEOUT },
	};

	for (const struct option_name *each = options;
	    each < options + LENGTH(options); each++) {
		char value[16];
		socklen_t size = sizeof(value);

		if (getsockopt(from, each->level, each->name, value, &size) ==
		    0)
			setsockopt(to, each->level, each->name, value, size);
	}
}

void
sockopt_make_decoy(int fd, int type)
{
	if (sockopt_set(fd, SOL_SOCKET, SO_BINDTOIFINDEX, NOWHERE) == 0)
		sockopt_allow_group(fd, type);
}

bool
sockopt_is_decoy(int fd)
{
	return sockopt_get(fd, SOL_SOCKET, SO_BINDTOIFINDEX) == NOWHERE;
}
