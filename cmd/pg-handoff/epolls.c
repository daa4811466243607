#include <sys/epoll.h>
#include <sys/wait.h>

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/retry.h"
#include "epolls.h"
#include "proc/descriptors.h"

struct move {
	const struct trapped *call;
	ino_t socket;
	int lane;
	int result;
};

/*
 * The kernel knows an entry by its descriptor's number, so the lane must have
 * the server's number when it is added.  A child is free to give it that.
 */
static int
entry_add(int epoll, int lane, const struct polled *old)
{
	struct epoll_event event = { old->events, { .u64 = old->data } };
	const pid_t child = fork();
	int status;

	if (child == 0) {
		epoll = fcntl(epoll, F_DUPFD, old->fd + 1);
		_exit(dup2(lane, old->fd) == -1 ||
			    epoll_ctl(epoll, EPOLL_CTL_ADD, old->fd, &event) ==
				-1 ?
			errno :
			0);
	}
	if (child == -1 || RETRY(waitpid(child, &status, 0)) == -1)
		return -1;
	errno = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
	return errno == 0 || errno == EEXIST ? 0 : -1;
}

static void
entry_follow(const struct polled *polled, void *context)
{
	struct move *move = context;

	if (polled->inode != move->socket || polled->fd != move->call->number)
		return;
	const int epoll = trap_borrow(move->call, polled->epoll);

	if (epoll == -1 || entry_add(epoll, move->lane, polled) == -1)
		move->result = -1;
	fd_close(epoll);
}

static int
set_follow(const struct descriptor *each, void *context)
{
	const struct move *move = context;

	descriptor_each_polled(each, entry_follow, context);
	return move->result;
}

int
epolls_follow(const struct trapped *call, int lane)
{
	struct stat st;

	if (fstat(call->socket, &st) == -1)
		return -1;
	return descriptors_each(call->tid, set_follow,
	    &(struct move){ call, st.st_ino, lane, 0 });
}
