#include <sys/param.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>

#include <stdalign.h>
#include <string.h>

#include "base/array.h"
#include "base/fd.h"
#include "proc/sockdiag.h"

static void
inet_decode(struct nlmsghdr *header, struct listener *listener)
{
	const struct inet_diag_msg *msg = NLMSG_DATA(header);

	listener->inode = msg->idiag_inode;
	listener->port = ntohs(msg->id.idiag_sport);
	inet_ntop(msg->idiag_family, msg->id.idiag_src, listener->address,
	    sizeof(listener->address));
}

/* The NULs of an abstract name are shown as @, as /proc/net/unix has them. */
static void
name_decode(const char *name, size_t length, struct listener *listener)
{
	for (size_t i = 0; i < MIN(length, sizeof(listener->address) - 1); i++)
		listener->address[i] = name[i] ?: name[0] == '\0' ? '@' : '\0';
}

/* Returns whether it listens. */
static bool
unix_decode(struct nlmsghdr *header, struct listener *listener)
{
	struct unix_diag_msg *msg = NLMSG_DATA(header);
	int left = (int)NLMSG_PAYLOAD(header, sizeof(*msg));

	listener->inode = msg->udiag_ino;
	for (struct rtattr *attr = (struct rtattr *)(msg + 1);
	    RTA_OK(attr, left); attr = RTA_NEXT(attr, left)) {
		const struct unix_diag_vfs *file = RTA_DATA(attr);

		if (attr->rta_type == UNIX_DIAG_PEER)
			return false;
		if (attr->rta_type == UNIX_DIAG_NAME)
			name_decode(RTA_DATA(attr), RTA_PAYLOAD(attr),
			    listener);
		if (attr->rta_type == UNIX_DIAG_VFS) {
			listener->file = file->udiag_vfs_ino;
			listener->device = makedev(file->udiag_vfs_dev >> 20,
			    file->udiag_vfs_dev & 0xfffff);
		}
	}
	return msg->udiag_state == TCP_LISTEN ||
	    (msg->udiag_type == SOCK_DGRAM && listener->address[0] != '\0');
}

static int
replies_read(int fd, sockdiag_visit *visit, void *context)
{
	alignas(struct nlmsghdr) char buf[32768];
	ssize_t left;

	while ((left = recv(fd, buf, sizeof(buf), 0)) > 0)
		for (struct nlmsghdr *header = (struct nlmsghdr *)buf;
		    NLMSG_OK(header, left); header = NLMSG_NEXT(header, left)) {
			/* A kernel that lacks this table says so in either. */
			if (header->nlmsg_type == NLMSG_DONE ||
			    header->nlmsg_type == NLMSG_ERROR)
				return *(int *)NLMSG_DATA(header) == 0 ? 0 : -1;
			if (visit(header, context) == -1)
				return -1;
		}
	return -1;
}

int
sockdiag_dump(const void *query, size_t size, sockdiag_visit *visit,
    void *context)
{
	struct nlmsghdr header = { NLMSG_LENGTH(size), SOCK_DIAG_BY_FAMILY,
		NLM_F_REQUEST | NLM_F_DUMP, 0, 0 };
	const struct iovec parts[] = { { &header, sizeof(header) },
		{ (void *)query, size } };
	const int fd =
	    socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	const int result = fd == -1 || writev(fd, parts, 2) == -1 ?
	    -1 :
	    replies_read(fd, visit, context);

	fd_close(fd);
	return result;
}

struct reading {
	enum protocol protocol;
	struct listeners *listeners;
};

static int
listener_add(struct nlmsghdr *header, void *context)
{
	const struct reading *reading = context;
	struct listener listener = { .protocol = reading->protocol };

	if (listener.protocol != PROTOCOL_UNIX)
		inet_decode(header, &listener);
	else if (!unix_decode(header, &listener))
		return 0;
	return ARRAY_PUSH(reading->listeners, listener);
}

int
sockdiag_read(const struct socket_table *table, struct listeners *listeners)
{
	const bool udp = table->protocol == PROTOCOL_UDP;
	const struct unix_diag_req local = { .sdiag_family = AF_UNIX,
		.udiag_states = UINT32_MAX,
		.udiag_show =
		    UDIAG_SHOW_NAME | UDIAG_SHOW_VFS | UDIAG_SHOW_PEER };
	const struct inet_diag_req_v2 inet = { .sdiag_family =
						   (__u8)table->family,
		.sdiag_protocol = udp ? IPPROTO_UDP : IPPROTO_TCP,
		.idiag_states = 1 << (udp ? TCP_CLOSE : TCP_LISTEN) };
	struct reading reading = { table->protocol, listeners };

	return table->protocol == PROTOCOL_UNIX ?
	    sockdiag_dump(&local, sizeof(local), listener_add, &reading) :
	    sockdiag_dump(&inet, sizeof(inet), listener_add, &reading);
}
