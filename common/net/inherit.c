#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/parse.h"
#include "base/retry.h"
#include "net/inherit.h"
#include "proc/descriptors.h"
#include "proc/handle.h"
#include "proc/table.h"

static int
slots_add(struct sockets *sockets, int count, const char *names)
{
	for (int i = 0; i < count; i++) {
		struct slot slot = { .fd = SOCKETS_FIRST + i,
			.name = SLOT_UNNAMED };
		const size_t length = strcspn(names, ":");

		if (length > SLOT_NAME_MAX)
			return sockets_fail(sockets,
			    "LISTEN_FDNAMES has a name of over %d bytes",
			    SLOT_NAME_MAX);
		if (length > 0)
			snprintf(slot.name, sizeof(slot.name), "%.*s",
			    (int)length, names);
		names += length + (names[length] == ':');
		slot_check(&slot);
		if (ARRAY_PUSH(&sockets->slots, slot) == -1)
			return sockets_fail(sockets,
			    "cannot take the inherited sockets: %m");
	}
	return 0;
}

int
sockets_inherit(struct sockets *sockets)
{
	const char *fds = getenv("LISTEN_FDS"), *pid = getenv("LISTEN_PID"),
		   *names = getenv("LISTEN_FDNAMES");
	long long count, owner = getpid(), named = 1;

	if (fds == nullptr)
		return 0;
	if (pid != nullptr && parse_number(pid, 1, PID_LAST, &owner) == -1)
		return sockets_fail(sockets,
		    "LISTEN_PID is '%.40s', which is no pid", pid);
	if (owner != getpid()) {
		sockets->foreign = (pid_t)owner;
		return 0;
	}
	if (parse_number(fds, 0, SOCKETS_MAX, &count) == -1)
		return sockets_fail(sockets,
		    "LISTEN_FDS is '%.40s', not a number from 0 to %d", fds,
		    SOCKETS_MAX);
	for (const char *colon = names;
	    colon != nullptr && (colon = strchr(colon, ':')) != nullptr;
	    colon++)
		named++;
	if (names != nullptr && count > 0 && named != count)
		return sockets_fail(sockets,
		    "LISTEN_FDNAMES has too %s names: %lld, and LISTEN_FDS is %lld",
		    named < count ? "few" : "many", named, count);
	return slots_add(sockets, (int)count, names ?: "");
}

/*
 * A seccomp filter may kill the caller, so a child tries.  It dumps no core,
 * and sends no SIGCHLD, which may be ignored.  The calls work if they find
 * fault.
 */
bool
borrowing_is_allowed(void)
{
	static int status = -1;

	if (status != -1)
		return status == 0;

	const pid_t child = (pid_t)syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L);

	if (child == 0)
		_exit(prctl(PR_SET_DUMPABLE, 0L) == -1 ||
		    handle_borrow(handle_pin(0), 0) != -1 || errno != EBADF);
	return child != -1 && RETRY(waitpid(child, &status, __WALL)) != -1 &&
	    status == 0;
}

struct taking {
	struct slots *slots;
	int pidfd;
	const char *hint; /* for a failure */
};

static bool
is_held(const struct slots *slots, ino_t inode)
{
	struct stat st;

	ARRAY_FOREACH(slot, slots)
		if (fstat(slot->fd, &st) == 0 && st.st_ino == inode)
			return true;
	return false;
}

/* A bound Unix datagram socket is as often a client's as a server's. */
static int
socket_take(const struct descriptor *each, void *context)
{
	struct taking *taking = context;
	struct slot slot = { .name = SLOT_UNNAMED, .origin = ORIGIN_TAKEN };
	const ino_t inode = descriptor_socket(each);

	if (inode == 0 || is_held(taking->slots, inode))
		return 0;
	slot.fd = handle_borrow(taking->pidfd, each->fd);
	/* We could read the link, so the plain rules on users let us in. */
	if (slot.fd == -1 && errno == EPERM)
		taking->hint =
		    "; Yama or another security module forbids tracing it: run this as root, or set kernel.yama.ptrace_scope to 0";
	if (slot.fd == -1)
		return errno == EBADF ? 0 : -1;
	slot_check(&slot);
	if (slot.problem != nullptr ||
	    (fcntl(slot.fd, F_GETFL) & SLOT_PRIVATE) ||
	    (slot.address.type == SOCK_DGRAM &&
		address_port(&slot.address) == 0)) {
		close(slot.fd);
		return 0;
	}
	return ARRAY_PUSH(taking->slots, slot);
}

int
sockets_take(struct sockets *sockets, pid_t from)
{
	const char *problem = table_problem();

	if (problem != nullptr)
		return sockets_fail(sockets, "%s", problem);
	if (!borrowing_is_allowed())
		return sockets_fail(sockets,
		    "--from needs pidfd_getfd(2), which a sandbox denies or the kernel (before 5.6) lacks; in a systemd unit, add SystemCallFilter=pidfd_getfd");

	struct taking taking = { &sockets->slots, handle_pin(from), "" };
	int result = taking.pidfd == -1 ?
	    -1 :
	    descriptors_each(from, socket_take, &taking);

	fd_close(taking.pidfd);
	if (result == -1)
		return sockets_fail(sockets,
		    "cannot take the sockets of process %d: %m%s", from,
		    errno == EACCES ?
			"; --from needs the right to trace it: run this as root" :
			taking.hint);
	if (sockets->slots.count == 0)
		return sockets_fail(sockets,
		    "process %d listens on nothing; pg-status %d shows which of its children do",
		    from, from);
	return 0;
}
