#include <sys/socket.h>

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <errno.h>
#include <unistd.h>

#include "ready-knock.h"
#include "steer.h"

static struct tcp_info
info_get(int fd)
{
	struct tcp_info info = {};

	getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info,
	    &(socklen_t){ sizeof(info) });
	return info;
}

/*
 * Only an accepted connection is answered or closed.  One that is merely held
 * has been accepted if it has arrived whole and the lane's queue is empty.
 */
bool
knock_step(int *fd, int lane)
{
	char byte;

	if (*fd == -1 && (*fd = steer_connect(lane)) == -1)
		return false;
	const int state = info_get(*fd).tcpi_state;

	/* This also gets it past TCP_DEFER_ACCEPT. */
	if (state == TCP_ESTABLISHED)
		shutdown(*fd, SHUT_WR);
	const int error = recv(*fd, &byte, 1, 0) == -1 ? errno : 0;
	const struct tcp_info queue = info_get(lane);
	const bool accepted = queue.tcpi_state == TCP_LISTEN &&
	    (error == 0 || error == ECONNRESET ||
		(state == TCP_FIN_WAIT2 && queue.tcpi_unacked == 0));

	if (accepted || error != EAGAIN) {
		close(*fd);
		*fd = -1;
	}
	return accepted;
}
