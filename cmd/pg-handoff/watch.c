/* --ready auto: seeing from /proc alone that a generation accepts. */
#include <sys/epoll.h>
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
#include "proc/handle.h"
#include "proc/procfs.h"

enum { SEEN = 1, POLLED_MAX = 65536 };

struct look {
	const struct slots *slots;
	ino_t inodes[SOCKETS_MAX];
	struct pids listening; /* the numbers that they have in one process */
	int pidfd;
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

/* Lines of "tfd: 3 events: 19 data: 3  pos:0 ino:61af sdev:8". */
static bool
epoll_has_listener(const struct look *look, const struct procfs_fd *epoll)
{
	char file[32], *text, *next;
	size_t length;
	bool found = false;

	snprintf(file, sizeof(file), "fdinfo/%d", epoll->fd);
	next = text = procfs_slurp(epoll->tid, file, &length);
	for (char *line; !found && (line = strsep(&next, "\n")) != NULL;) {
		unsigned long long inode;
		unsigned events;

		found = sscanf(line,
			    "tfd: %*d events: %x data: %*x pos:%*d ino:%llx",
			    &events, &inode) == 2 &&
		    (events & EPOLLIN) && is_listener(look, inode);
	}
	free(text);
	return found;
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
descriptor_look(const struct procfs_fd *each, void *context)
{
	struct look *look = context;
	const ino_t inode = procfs_socket(each);

	if (inode != 0 && is_listener(look, inode))
		return ARRAY_PUSH(&look->listening, each->fd);
	if (inode != 0)
		return holds_connection(look, each->fd) ? SEEN : 0;
	return strcmp(each->link, "anon_inode:[eventpoll]") == 0 &&
		epoll_has_listener(look, each) ?
	    SEEN :
	    0;
}

static bool
memory_read(pid_t tid, unsigned long long address, void *buf, size_t size)
{
	const int fd = procfs_open(tid, "mem", O_RDONLY);
	const bool whole =
	    fd != -1 && pread(fd, buf, size, (off_t)address) == (ssize_t)size;

	fd_close(fd);
	return whole;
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
	unsigned long long first, second;
	char line[256];
	long number;

	if (procfs_read(tid, "syscall", line, sizeof(line)) == -1) {
		look->blind = true;
		return false;
	}
	if (sscanf(line, "%ld %llx %llx", &number, &first, &second) != 3)
		return false;
	switch (number) {
#ifdef SYS_accept
	case SYS_accept:
#endif
	case SYS_accept4:
	case SYS_read:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_recvmmsg:
		return pids_has(&look->listening, (int)first);
#ifdef SYS_poll
	case SYS_poll:
#endif
	case SYS_ppoll:
		return polls_listener(look, tid, first, second);
#ifdef SYS_select
	case SYS_select:
#endif
	case SYS_pselect6:
		return selects_listener(look, tid, (int)first, second);
	default:
		return false;
	}
}

/* Since we read the numbers, it may have put a socket of its own at one. */
static bool
numbers_hold(const struct look *look, pid_t tid)
{
	ARRAY_FOREACH(fd, &look->listening) {
		char file[32];
		struct stat st;

		snprintf(file, sizeof(file), "fd/%d", *fd);
		if (procfs_stat(tid, file, &st) == -1 ||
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

	int result = procfs_each_fd(pid, descriptor_look, look);

	fd_close(look->pidfd);
	look->blind |= result == -1 &&
	    (errno == EACCES || errno == EPERM || errno == ENOENT);
	if (result == 0 && look->listening.count > 0)
		procfs_list(pid, "task", &tasks);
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
