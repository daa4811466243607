/*
 * A socket cannot be opened again as a pipe can, and sandboxes forbid borrowing
 * it, so we ask sock_diag(7).  We cannot link proc/sockdiag.c, for it needs the
 * kernel's headers, which musl lacks.  These structures have only the fields
 * that we use.
 */
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <netinet/tcp.h>

#include <fcntl.h>
#include <poll.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "peek.h"
#include "proc/descriptors.h"

enum {
	NETLINK_DIAG = 4,
	ASK_TCP = 18,
	ASK_BY_FAMILY = 20,
	ASK_ONE = 0x1,
	ASK_ALL = 0x301,
	SHOW_QUEUES = 0x10,
	ATTRIBUTE_QUEUES = 4,
	ATTRIBUTE_SHUTDOWN = 6,
	SHUT_FOR_READING = 1,
};

struct header {
	uint32_t length;
	uint16_t type, flags;
	uint32_t unused[2];
};

struct unix_request {
	struct header header;
	uint8_t family;
	uint32_t states, inode, show, cookie[2];
};

struct unix_reply {
	struct header header;
	uint32_t unused[4];
	struct attribute {
		uint16_t length, type;
		uint8_t value[8];
	} queues, shutdown;
};

struct tcp_request {
	struct header header;
	uint32_t before_states[13], states, unused;
};

struct tcp_reply {
	struct header header;
	uint8_t family, state;
	uint32_t before_unread[13], unread, before_inode[2], inode;
};

struct flow
peek_pipe(pid_t pid, int fd)
{
	struct pollfd end = { .fd = descriptor_open(pid, fd,
				  O_RDONLY | O_NONBLOCK | O_NOCTTY) };
	int waiting = 0;

	if (end.fd == -1)
		return (struct flow){};
	ioctl(end.fd, FIONREAD, &waiting);
	poll(&end, 1, 0);
	close(end.fd);
	return (struct flow){ .unread = waiting > 0, .open = end.revents == 0 };
}

bool
peek_pipe_is_full(pid_t pid, int fd)
{
	struct pollfd end = { .events = POLLOUT,
		.fd = descriptor_open(pid, fd,
		    O_WRONLY | O_NONBLOCK | O_NOCTTY) };
	const bool full = end.fd != -1 && poll(&end, 1, 0) == 0;

	fd_close(end.fd);
	return full;
}

/* Returns false if there is no such Unix socket. */
static bool
unix_ask(int diag, uint32_t inode, struct flow *flow)
{
	const struct unix_request request = {
		{ sizeof(request), ASK_BY_FAMILY, ASK_ONE, {} }, AF_UNIX,
		UINT32_MAX, inode, SHOW_QUEUES, { UINT32_MAX, UINT32_MAX }
	};
	struct unix_reply reply = {};
	uint32_t unread;

	if (send(diag, &request, sizeof(request), 0) == -1 ||
	    recv(diag, &reply, sizeof(reply), MSG_DONTWAIT) == -1 ||
	    reply.header.type != ASK_BY_FAMILY ||
	    reply.queues.type != ATTRIBUTE_QUEUES ||
	    reply.shutdown.type != ATTRIBUTE_SHUTDOWN)
		return false;
	memcpy(&unread, reply.queues.value, sizeof(unread));
	*flow = (struct flow){ .unread = unread > 0,
		.open = !(reply.shutdown.value[0] & SHUT_FOR_READING) };
	return true;
}

/* The end of the input counts as one unread byte, until it has been read. */
static struct flow
tcp_flow(const struct tcp_reply *reply)
{
	const bool open = reply->state == TCP_ESTABLISHED;

	return (struct flow){ .unread = reply->unread > !open, .open = open };
}

/* TCP sockets cannot be looked up by inode, so this reads them all. */
static struct flow
tcp_ask(int diag, uint32_t inode)
{
	const struct tcp_request request = { .header = { sizeof(request),
						 ASK_TCP, ASK_ALL, {} },
		.states = 1 << TCP_ESTABLISHED | 1 << TCP_CLOSE_WAIT };
	struct tcp_reply reply;
	char buf[16384];
	ssize_t size;

	if (send(diag, &request, sizeof(request), 0) == -1)
		return (struct flow){};
	while ((size = recv(diag, buf, sizeof(buf), MSG_DONTWAIT)) > 0)
		for (size_t at = 0; at + sizeof(reply) <= (size_t)size;
		    at += reply.header.length) {
			memcpy(&reply, buf + at, sizeof(reply));
			if (reply.header.type != ASK_TCP)
				break;
			if (reply.inode == inode)
				return tcp_flow(&reply);
		}
	return (struct flow){};
}

struct flow
peek_socket(ino_t inode)
{
	const int diag =
	    socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_DIAG);
	struct flow flow = {};

	if (diag != -1 && !unix_ask(diag, (uint32_t)inode, &flow))
		flow = tcp_ask(diag, (uint32_t)inode);
	fd_close(diag);
	return flow;
}
