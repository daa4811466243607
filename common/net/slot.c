#include <sys/file.h>

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fd.h"
#include "base/retry.h"
#include "net/slot.h"

static constexpr msec_t LOCK_PATIENCE = 5 * SECOND;
#define PATH_TAKEN "another process is listening there"

static const char *
socket_problem(struct slot *slot)
{
	const struct address *address = &slot->address;
	struct sockaddr_storage peer;
	socklen_t length = sizeof(peer), size = sizeof(int);
	int listening = 0;

	if (address_of(slot->fd, &slot->address) == -1 ||
	    getsockopt(slot->fd, SOL_SOCKET, SO_ACCEPTCONN, &listening,
		&size) == -1)
		return strerror(errno);
	if (listening)
		return nullptr;
	if (getpeername(slot->fd, (struct sockaddr *)&peer, &length) == 0)
		return "a connected socket, not a listener";
	if (address->type != SOCK_DGRAM)
		return "a socket that is not listening";
	if (address->any.sa_family == AF_UNIX ?
		address->length <= offsetof(struct sockaddr_un, sun_path) :
		address_port(address) == 0)
		return "a datagram socket that is not bound";
	return nullptr;
}

static int
path_note(struct slot *slot)
{
	struct stat st;

	if (RETRY(lstat(slot->address.un.sun_path, &st)) == -1)
		return -1;
	slot->path_device = st.st_dev;
	slot->path_inode = st.st_ino;
	return 0;
}

void
slot_check(struct slot *slot)
{
	struct stat st;

	if (fstat(slot->fd, &st) == -1)
		slot->problem = errno == EBADF ? "closed" : strerror(errno);
	else if (!S_ISSOCK(st.st_mode))
		slot->problem = S_ISFIFO(st.st_mode) ? "a pipe, not a socket" :
						       "a file, not a socket";
	else
		slot->problem = socket_problem(slot);
	if (slot->problem == nullptr && address_path(&slot->address) != nullptr)
		path_note(slot);
}

/* A datagram socket cannot join the queue, so a live server sees nothing. */
static const char *
stale_remove(const struct address *address)
{
	struct stat st;

	if (lstat(address_path(address), &st) == -1)
		return errno == ENOENT ? nullptr : strerror(errno);
	if (!S_ISSOCK(st.st_mode))
		return "a file that is no socket is in the way";

	int probe = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	int result =
	    probe == -1 ? -1 : connect(probe, &address->any, address->length);

	fd_close(probe);
	if (result == 0 || errno == EPROTOTYPE)
		return PATH_TAKEN;
	if (errno != ENOENT &&
	    (errno != ECONNREFUSED || unlink(address_path(address)) == -1))
		return strerror(errno);
	return nullptr;
}

/* In C23, the <libgen.h> of musl 1.2.3 clashes with <string.h>: no dirname. */
static int
directory_lock(struct address address)
{
	const msec_t deadline = clock_after(LOCK_PATIENCE);
	char *const slash = strrchr(address.un.sun_path, '/');

	if (slash != nullptr)
		slash[1] = '\0';

	const int fd = open(slash != nullptr ? address.un.sun_path : ".",
	    O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	while (fd != -1 && flock(fd, LOCK_EX | LOCK_NB) == -1) {
		if (errno != EWOULDBLOCK || clock_passed(deadline)) {
			fd_close(fd);
			return -1;
		}
		clock_sleep(clock_after(2));
	}
	return fd;
}

/* Without the lock, one of two racers could unlink the other's new socket. */
static const char *
path_rebind(const struct slot *slot)
{
	const struct address *address = &slot->address;
	const int lock = directory_lock(*address);

	if (lock == -1)
		return errno == EWOULDBLOCK ?
		    "another process keeps its directory locked" :
		    strerror(errno);

	const char *problem = stale_remove(address);

	if (problem == nullptr &&
	    bind(slot->fd, &address->any, address->length) == -1)
		problem = errno == EADDRINUSE ? PATH_TAKEN : strerror(errno);
	close(lock);
	return problem;
}

static const char *
path_bind(struct slot *slot, mode_t mode)
{
	const mode_t old = umask(~mode & 0777);
	const char *problem = nullptr;

	if (bind(slot->fd, &slot->address.any, slot->address.length) == -1)
		problem =
		    errno == EADDRINUSE ? path_rebind(slot) : strerror(errno);
	umask(old);
	return problem == nullptr && path_note(slot) == -1 ? strerror(errno) :
							     problem;
}

static const char *
network_bind(const struct slot *slot)
{
	const struct address *address = &slot->address;
	const int on = 1;

	/* For UDP, SO_REUSEADDR would let two servers share the port. */
	if ((address->type == SOCK_STREAM &&
		setsockopt(slot->fd, SOL_SOCKET, SO_REUSEADDR, &on,
		    sizeof(on)) == -1) ||
	    (address->any.sa_family == AF_INET6 &&
		setsockopt(slot->fd, IPPROTO_IPV6, IPV6_V6ONLY, &on,
		    sizeof(on)) == -1) ||
	    bind(slot->fd, &address->any, address->length) == -1 ||
	    (slot->grouped && address->any.sa_family != AF_UNIX &&
		setsockopt(slot->fd, SOL_SOCKET, SO_REUSEPORT, &on,
		    sizeof(on)) == -1))
		return errno == EADDRINUSE ?
		    "it is in use; pg-status --port PORT shows by whom" :
		    strerror(errno);
	return nullptr;
}

int
slot_bind(struct slot *slot, mode_t mode, int backlog)
{
	const struct address *address = &slot->address;

	slot->origin = ORIGIN_BOUND;
	slot->fd = socket(address->any.sa_family,
	    address->type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (slot->fd == -1)
		slot->problem = strerror(errno);
	else
		slot->problem = address_path(address) != nullptr ?
		    path_bind(slot, mode) :
		    network_bind(slot);
	if (slot->problem == nullptr &&
	    ((address->type == SOCK_STREAM &&
		 listen(slot->fd, backlog) == -1) ||
		(address->any.sa_family != AF_UNIX &&
		    address_port(address) == 0 &&
		    address_of(slot->fd, &slot->address) == -1)))
		slot->problem = strerror(errno);
	if (slot->problem == nullptr)
		return 0;
	slot_release(slot);
	return -1;
}

bool
slot_remove_stale(const struct address *address)
{
	const int lock = RETRY(directory_lock(*address));
	const bool removed = lock != -1 && stale_remove(address) == nullptr;

	fd_close(lock);
	return removed;
}

bool
slot_has_path(const struct slot *slot)
{
	struct stat st;

	return slot->path_inode != 0 &&
	    RETRY(lstat(slot->address.un.sun_path, &st)) == 0 &&
	    st.st_dev == slot->path_device && st.st_ino == slot->path_inode;
}

/* Unlink first: once we have closed, another binder may take the path. */
void
slot_release(struct slot *slot)
{
	if (slot->origin == ORIGIN_BOUND && slot_has_path(slot))
		RETRY(unlink(slot->address.un.sun_path));
	fd_close(slot->fd);
	slot->fd = -1;
	slot->path_inode = 0;
}
