#include <sys/param.h>
#include <sys/stat.h>

#include <netinet/in.h>

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/tcp.h>
#include <linux/unix_diag.h>

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "connections.h"
#include "proc/sockdiag.h"

/* As in <netinet/tcp.h>, whose struct tcp_info is too old to be included. */
enum { ESTABLISHED = 1, SYN_RECV = 3, CLOSE_WAIT = 8 };

/* Copies the attribute of this type that follows a reply of this size. */
static void
attribute_copy(struct nlmsghdr *header, size_t reply_size, int type,
    void *value, size_t size)
{
	int left = (int)NLMSG_PAYLOAD(header, reply_size);

	for (struct rtattr *each =
		 (struct rtattr *)((char *)NLMSG_DATA(header) + reply_size);
	    RTA_OK(each, left); each = RTA_NEXT(each, left))
		if (each->rta_type == type)
			memcpy(value, RTA_DATA(each),
			    MIN(RTA_PAYLOAD(each), size));
}

static int
connection_add(struct nlmsghdr *header, void *context)
{
	const struct inet_diag_msg *reply = NLMSG_DATA(header);
	struct connections *connections = context;
	struct tcp_info info = {};

	attribute_copy(header, sizeof(*reply), INET_DIAG_INFO, &info,
	    sizeof(info));
	struct connection connection = {
		.ends = { .local_port = reply->id.idiag_sport,
		    .remote_port = reply->id.idiag_dport },
		.inode = reply->idiag_inode,
		.queued =
		    reply->idiag_inode == 0 && reply->idiag_state != SYN_RECV,
		.unread = reply->idiag_rqueue > 0,
		.unsent = reply->idiag_wqueue > 0,
		.asked = info.tcpi_data_segs_in > 0,
		.answered = info.tcpi_data_segs_out > 0,
		.since_received = info.tcpi_last_data_recv,
		.since_sent = info.tcpi_last_data_sent,
	};

	memcpy(connection.ends.local, reply->id.idiag_src,
	    sizeof(connection.ends.local));
	memcpy(connection.ends.remote, reply->id.idiag_dst,
	    sizeof(connection.ends.remote));
	return ARRAY_PUSH(connections, connection);
}

/* The kernel picks by the port alone, so we pick by the address. */
int
connections_list(const struct address *address, struct connections *connections)
{
	const struct inet_diag_req_v2 query = {
		.sdiag_family = (__u8)address->any.sa_family,
		.sdiag_protocol = IPPROTO_TCP,
		.idiag_ext = 1 << (INET_DIAG_INFO - 1),
		.idiag_states =
		    1 << ESTABLISHED | 1 << SYN_RECV | 1 << CLOSE_WAIT,
		.id.idiag_sport = address->in.sin_port
	};
	uint32_t host[4] = { address->in.sin_addr.s_addr };
	size_t kept = connections->count;
	const int result =
	    sockdiag_dump(&query, sizeof(query), connection_add, connections);

	if (address->any.sa_family == AF_INET6)
		memcpy(host, &address->in6.sin6_addr, sizeof(host));
	for (size_t i = kept; i < connections->count; i++)
		if ((host[0] | host[1] | host[2] | host[3]) == 0 ||
		    memcmp(host, connections->at[i].ends.local, sizeof(host)) ==
			0)
			connections->at[kept++] = connections->at[i];
	connections->count = kept;
	return result;
}

static int
ends_compare(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct ends));
}

void
connections_sort(struct connections *connections)
{
	if (connections->count > 0)
		qsort(connections->at, connections->count,
		    sizeof(*connections->at), ends_compare);
}

struct connection *
connections_find(const struct connections *connections,
    const struct connection *connection)
{
	if (connections->count == 0)
		return nullptr;
	return bsearch(connection, connections->at, connections->count,
	    sizeof(*connection), ends_compare);
}

/* The context holds our socket's inode, and gets its peer's. */
static int
unix_peer_find(struct nlmsghdr *header, void *context)
{
	const struct unix_diag_msg *reply = NLMSG_DATA(header);
	uint32_t *inodes = context;

	if (reply->udiag_ino == inodes[0])
		attribute_copy(header, sizeof(*reply), UNIX_DIAG_PEER,
		    &inodes[1], sizeof(inodes[1]));
	return 0;
}

ino_t
connection_peer(int fd, const struct address *listener)
{
	const struct unix_diag_req query = { .sdiag_family = AF_UNIX,
		.udiag_states = 1 << ESTABLISHED,
		.udiag_show = UDIAG_SHOW_PEER };
	struct connections connections = {};
	struct address ours;
	ino_t peer = 0;
	struct stat st;

	if (listener->any.sa_family == AF_UNIX && fstat(fd, &st) == 0) {
		uint32_t inodes[2] = { (uint32_t)st.st_ino };

		sockdiag_dump(&query, sizeof(query), unix_peer_find, inodes);
		return inodes[1];
	}
	if (address_of(fd, &ours) == 0)
		connections_list(listener, &connections);
	ARRAY_FOREACH(each, &connections)
		if (each->ends.remote_port == ours.in.sin_port &&
		    memcmp(each->ends.local, each->ends.remote,
			sizeof(each->ends.local)) == 0)
			peer = each->inode;
	free(connections.at);
	return peer;
}
