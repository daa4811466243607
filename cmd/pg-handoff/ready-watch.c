#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/syscall.h>

#include <errno.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/fd.h"
#include "job/tree.h"
#include "net/inherit.h"
#include "proc/descriptors.h"
#include "proc/handle.h"
#include "proc/memory.h"
#include "ready-watch.h"

enum { POLLED_MAX = 65536 };

/* A look at one process. */
struct look {
	struct sighting *sighting;
	struct pids listening; /* the numbers that the sockets have in it */
	int pidfd;
};

static struct watched *
watched_find(struct sighting *sighting, ino_t inode)
{
	ARRAY_FOREACH(each, sighting)
		if (each->entrance.inode == inode)
			return each;
	return nullptr;
}

static void
inode_see(ino_t inode, void *sighting)
{
	struct watched *watched = watched_find(sighting, inode);

	if (watched != nullptr)
		watched->seen = true;
}

static void
polled_see(const struct polled *polled, void *sighting)
{
	if (polled->events & EPOLLIN)
		inode_see(polled->inode, sighting);
}

static bool
is_accepted_from(struct address local, const struct address *listener)
{
	if (local.any.sa_family == AF_INET &&
	    listener->in.sin_addr.s_addr == INADDR_ANY)
		local.in.sin_addr = listener->in.sin_addr;
	if (local.any.sa_family == AF_INET6 &&
	    IN6_IS_ADDR_UNSPECIFIED(&listener->in6.sin6_addr))
		local.in6.sin6_addr = listener->in6.sin6_addr;
	return local.type != SOCK_DGRAM && address_equal(&local, listener);
}

/* A busy server may never be seen waiting, but it holds what it accepted. */
static void
connection_look(const struct look *look, int their_fd)
{
	const int fd =
	    look->pidfd != -1 ? handle_borrow(look->pidfd, their_fd) : -1;
	struct address local, peer = { .length = sizeof(peer.room) };
	const bool connected = fd != -1 && address_of(fd, &local) == 0 &&
	    getpeername(fd, &peer.any, &peer.length) == 0;

	fd_close(fd);
	ARRAY_FOREACH(each, look->sighting)
		each->seen |= connected &&
		    is_accepted_from(local, &each->entrance.address);
}

static int
descriptor_look(const struct descriptor *each, void *context)
{
	struct look *look = context;
	const ino_t inode = descriptor_socket(each);

	if (inode == 0)
		descriptor_each_polled(each, polled_see, look->sighting);
	else if (watched_find(look->sighting, inode) != nullptr)
		return ARRAY_PUSH(&look->listening, each->fd);
	else
		connection_look(look, each->fd);
	return 0;
}

/* It may have put another socket at this number since we read them. */
static void
number_see(const struct look *look, pid_t tid, int fd)
{
	struct stat st;

	if (pids_has(&look->listening, fd) &&
	    descriptor_stat(tid, fd, &st) == 0)
		inode_see(st.st_ino, look->sighting);
}

static void
poll_look(const struct look *look, pid_t tid, uint64_t array, uint64_t count)
{
	struct pollfd each;

	for (size_t i = 0; i < MIN(count, POLLED_MAX) &&
	    memory_read(tid, array + i * sizeof(each), &each, sizeof(each));
	    i++)
		if (each.events & (POLLIN | POLLRDNORM))
			number_see(look, tid, each.fd);
}

static void
select_look(const struct look *look, pid_t tid, int count, uint64_t set)
{
	const unsigned bits = 8 * sizeof(long);
	unsigned long word;

	ARRAY_FOREACH(fd, &look->listening)
		if (*fd < count && set != 0 &&
		    memory_read(tid, set + (unsigned)*fd / bits * sizeof(word),
			&word, sizeof(word)) &&
		    (word >> (unsigned)*fd % bits & 1))
			number_see(look, tid, *fd);
}

/* Newer architectures have only the later of each pair of calls. */
static void
thread_look(const struct look *look, pid_t tid)
{
	struct call call = { .number = -1 };

	look->sighting->blind |= memory_call(tid, &call) == -1;
	switch (call.number) {
#ifdef SYS_accept
	case SYS_accept:
#endif
	case SYS_accept4:
	case SYS_read:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_recvmmsg:
		number_see(look, tid, (int)call.first);
		break;
#ifdef SYS_poll
	case SYS_poll:
#endif
	case SYS_ppoll:
		poll_look(look, tid, call.first, call.second);
		break;
#ifdef SYS_select
	case SYS_select:
#endif
	case SYS_pselect6:
		select_look(look, tid, (int)call.first, call.second);
		break;
	default:
		break;
	}
}

static void
process_look(struct sighting *sighting, pid_t pid)
{
	struct look look = { .sighting = sighting,
		.pidfd = sighting->may_borrow ? handle_pin(pid) : -1 };
	struct pids threads = {};

	if (descriptors_each(pid, descriptor_look, &look) == -1)
		sighting->blind |=
		    errno == EACCES || errno == EPERM || errno == ENOENT;
	else if (look.listening.count > 0)
		proc_threads(pid, &threads);
	ARRAY_FOREACH(tid, &threads)
		thread_look(&look, *tid);
	fd_close(look.pidfd);
	free(threads.at);
	free(look.listening.at);
}

static bool
all_are_seen(struct sighting *sighting)
{
	ARRAY_FOREACH(each, sighting)
		if (!each->seen)
			return false;
	return true;
}

/* Workers are the youngest, and the likeliest. */
static void
members_look(void *context)
{
	struct sighting *sighting = context;
	struct tree members = { .reaper = sighting->guard };

	tree_trace(&members);
	for (size_t i = members.count; i > 0 && !all_are_seen(sighting); i--)
		process_look(sighting, members.at[i - 1].proc.pid);
	tree_free(&members);
}

struct errand *
watch_start(const struct proc *guard, const struct entrances *entrances)
{
	const size_t size =
	    sizeof(struct sighting) + entrances->count * sizeof(struct watched);
	struct sighting *sighting = calloc(1, size);

	if (sighting == nullptr)
		return nullptr;
	sighting->guard = *guard;
	sighting->may_borrow = borrowing_is_allowed();
	ARRAY_FOREACH(each, entrances)
		sighting->at[sighting->count++].entrance = *each;
	struct errand *errand = errand_start(members_look, sighting, size);

	free(sighting);
	return errand;
}
