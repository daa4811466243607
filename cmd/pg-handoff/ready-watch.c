/* --ready auto: seeing from /proc alone that a generation accepts. */
#include <sys/param.h>
#include <sys/syscall.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "handoff.h"
#include "proc/descriptors.h"
#include "proc/handle.h"
#include "proc/memory.h"

enum { SEEN = 1, POLLED_MAX = 65536 };

struct look {
	const struct slots *slots;
	ino_t inodes[SOCKETS_MAX];
	struct pids listening; /* the numbers that they have in one process */
	int pidfd;
	bool polled; /* an epoll set watches one of them */
	bool blind;
};

static bool
is_listener(const struct look *look, ino_t inode)
{
	for (size_t i = 0; i < look->slots->count; i++)
		if (look->inodes[i] == inode)
			return true;
	return false;
}

static void
polled_check(ino_t inode, void *context)
{
	struct look *look = context;

	look->polled |= is_listener(look, inode);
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
static bool
holds_connection(const struct look *look, int their_fd)
{
	const int fd =
	    look->pidfd != -1 ? handle_borrow(look->pidfd, their_fd) : -1;
	struct address local, peer = { .length = sizeof(peer.room) };
	bool connected = fd != -1 && address_of(fd, &local) == 0 &&
	    getpeername(fd, &peer.any, &peer.length) == 0;

	fd_close(fd);
	ARRAY_FOREACH(slot, look->slots)
		if (connected && is_accepted_from(local, &slot->address))
			return true;
	return false;
}

static int
descriptor_look(const struct descriptor *each, void *context)
{
	struct look *look = context;
	const ino_t inode = descriptor_socket(each);

	if (inode != 0 && is_listener(look, inode))
		return ARRAY_PUSH(&look->listening, each->fd);
	if (inode != 0)
		return holds_connection(look, each->fd) ? SEEN : 0;
	descriptor_each_polled(each, polled_check, look);
	return look->polled ? SEEN : 0;
}

static bool
polls_listener(const struct look *look, pid_t tid, unsigned long long array,
    unsigned long long count)
{
	struct pollfd each;

	for (size_t i = 0; i < MIN(count, POLLED_MAX) &&
	     memory_read(tid, array + i * sizeof(each), &each, sizeof(each));
	     i++)
		if ((each.events & (POLLIN | POLLRDNORM)) &&
		    pids_has(&look->listening, each.fd))
			return true;
	return false;
}

static bool
selects_listener(const struct look *look, pid_t tid, int count,
    unsigned long long set)
{
	const unsigned bits = 8 * sizeof(long);
	unsigned long word;

	ARRAY_FOREACH(fd, &look->listening)
		if (*fd < count && set != 0 &&
		    memory_read(tid, set + (unsigned)*fd / bits * sizeof(word),
			&word, sizeof(word)) &&
		    (word >> (unsigned)*fd % bits & 1))
			return true;
	return false;
}

/* Newer architectures have only the later of each pair of calls. */
static bool
waits_on_listener(struct look *look, pid_t tid)
{
	struct call call;

	if (memory_call(tid, &call) == -1) {
		look->blind = true;
		return false;
	}
	switch (call.number) {
#ifdef SYS_accept
	case SYS_accept:
#endif
	case SYS_accept4:
	case SYS_read:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_recvmmsg:
		return pids_has(&look->listening, (int)call.first);
#ifdef SYS_poll
	case SYS_poll:
#endif
	case SYS_ppoll:
		return polls_listener(look, tid, call.first, call.second);
#ifdef SYS_select
	case SYS_select:
#endif
	case SYS_pselect6:
		return selects_listener(look, tid, (int)call.first,
		    call.second);
	default:
		return false;
	}
}

/* Since we read the numbers, it may have put a socket of its own at one. */
static bool
numbers_hold(const struct look *look, pid_t tid)
{
	ARRAY_FOREACH(fd, &look->listening) {
		struct stat st;

		if (descriptor_stat(tid, *fd, &st) == -1 ||
		    !is_listener(look, st.st_ino))
			return false;
	}
	return true;
}

static bool
process_accepts(struct look *look, pid_t pid)
{
	struct pids tasks = { 0 };

	look->listening.count = 0;
	look->pidfd = handle_pin(pid);

	int result = descriptors_each(pid, descriptor_look, look);

	fd_close(look->pidfd);
	look->blind |= result == -1 &&
	    (errno == EACCES || errno == EPERM || errno == ENOENT);
	if (result == 0 && look->listening.count > 0)
		proc_threads(pid, &tasks);
	for (size_t i = 0; result == 0 && i < tasks.count; i++)
		if (waits_on_listener(look, tasks.at[i]) &&
		    numbers_hold(look, tasks.at[i]))
			result = SEEN;
	free(tasks.at);
	return result == SEEN;
}

enum sighting
watch_generation(struct generation *generation, const struct slots *slots)
{
	struct look look = { .slots = slots };
	struct tree members = { 0 };
	bool seen = false;
	struct stat st;

	if (!generation_find_job(generation))
		return SIGHTING_NONE;
	for (size_t i = 0; i < slots->count; i++)
		look.inodes[i] =
		    fstat(slots->at[i].fd, &st) == 0 ? st.st_ino : 0;
	members.reaper = generation->job.keeper;
	tree_trace(&members);
	/* Workers are the youngest, and the likeliest. */
	for (size_t i = members.count; !seen && i > 0; i--)
		seen = process_accepts(&look, members.at[i - 1].proc.pid);
	tree_free(&members);
	free(look.listening.at);
	return seen    ? SIGHTING_ACCEPTS :
	    look.blind ? SIGHTING_BLIND :
			 SIGHTING_NONE;
}
