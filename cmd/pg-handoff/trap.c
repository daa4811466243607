#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <linux/audit.h>
#include <linux/filter.h>
#include <netinet/in.h>

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/retry.h"
#include "linux_seccomp.h"
#include "net/inherit.h"
#include "proc/caller.h"
#include "proc/handle.h"
#include "trap.h"
#include "waits.h"

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define SKIP_UNLESS(value, count) \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

/* The linker's name for our own ELF header. */
extern const ElfW(Ehdr) __ehdr_start;

/* Call numbers hold only for the architecture that we were built for. */
static uint32_t
architecture(void)
{
	return __ehdr_start.e_machine |
	    (sizeof(long) == 8 ? __AUDIT_ARCH_64BIT : 0) |
	    (BYTE_ORDER == LITTLE_ENDIAN ? __AUDIT_ARCH_LE : 0);
}

/* Without the newer flag, a signal can interrupt a call that we hold. */
static int
filter_load(const struct sock_fprog *program)
{
	const unsigned flags =
	    SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
	const long fd = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
	    flags | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, program);

	return (int)(fd == -1 && errno == EINVAL ?
		syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, program) :
		fd);
}

/* MPTCP cannot be steered, so it is refused.  Servers fall back to TCP. */
static int
filter_install(enum trap_kind kind)
{
	const bool server = kind == TRAP_SERVER;
	struct sock_filter code[] = {
		LOAD(offsetof(struct seccomp_data, arch)),
		SKIP_UNLESS(architecture(), 9),
		LOAD(offsetof(struct seccomp_data, nr)),
		SKIP_UNLESS(server ? SYS_bind : SYS_connect, 1),
		RETURN(SECCOMP_RET_USER_NOTIF),
		SKIP_UNLESS(server ? SYS_listen : SYS_connect, 1),
		RETURN(SECCOMP_RET_USER_NOTIF),
		SKIP_UNLESS(SYS_socket, 3),
		LOAD(offsetof(struct seccomp_data, args[2]) +
		    (BYTE_ORDER == BIG_ENDIAN ? 4 : 0)),
		SKIP_UNLESS(IPPROTO_MPTCP, 1),
		RETURN(SECCOMP_RET_ERRNO | EPROTONOSUPPORT),
		RETURN(SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { LENGTH(code), code };
	const int fd = filter_load(&program);

	/* Only CAP_SYS_ADMIN may have a filter and setuid programs too. */
	if (fd != -1 || errno != EACCES ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == -1)
		return fd;
	return filter_load(&program);
}

/* The child sends the number or -errno, and waits until the trap is taken. */
int
trap_install(enum trap_kind kind, int socket)
{
	const int fd = filter_install(kind), news = fd != -1 ? fd : -errno;
	char taken;

	if (write(socket, &news, sizeof(news)) != sizeof(news) || fd == -1 ||
	    TEMP_FAILURE_RETRY(read(socket, &taken, 1)) != 1)
		return -1;
	return close(fd);
}

static int
borrow(pid_t pid, int number)
{
	const int pidfd = handle_pin(pid),
		  fd = pidfd != -1 ? handle_borrow(pidfd, number) : -1;

	fd_close(pidfd);
	return fd;
}

int
trap_receive(pid_t child, int socket)
{
	int news = -ENOSYS, trap = -1;

	if (TEMP_FAILURE_RETRY(read(socket, &news, sizeof(news))) != -1 &&
	    news < 0)
		errno = -news;
	if (news >= 0 && (trap = borrow(child, news)) != -1 &&
	    send(socket, "", 1, MSG_NOSIGNAL) != 1) {
		fd_close(trap);
		return -1;
	}
	return trap;
}

static const char *
trap_judge(int trap)
{
	struct seccomp_notif_addfd nothing = { .srcfd = (uint32_t)trap };

	if (trap != -1)
		return ioctl(trap, SECCOMP_IOCTL_NOTIF_ADDFD, &nothing) == -1 &&
			errno == EINVAL ?
		    "it takes Linux 5.9 or later" :
		    nullptr;
	switch (errno) {
	case EBUSY:
		return "a seccomp listener is already above this process";
	case EINVAL:
		return "it takes Linux 5.9 or later, with seccomp filters";
	case EPERM:
	case EACCES:
	case ENOSYS:
		return "seccomp or pidfd_getfd is missing, or denied by a sandbox or by Yama";
	default:
		return strerror(errno);
	}
}

/* A sandbox may kill whoever calls seccomp, so a child tries it. */
static const char *
trap_try(void)
{
	int ends[2];

	if (!borrowing_is_allowed())
		return "pidfd_getfd is missing, or denied by a sandbox";
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == -1)
		return strerror(errno);
	const pid_t child = fork();

	if (child == 0) {
		close(ends[0]);
		setrlimit(RLIMIT_CORE, &(struct rlimit){});
		_exit(trap_install(TRAP_SERVER, ends[1]) == -1);
	}
	fd_close(ends[1]);
	const int trap = child != -1 ? trap_receive(child, ends[0]) : -1;
	const char *problem = trap_judge(trap);

	fd_close(trap);
	shutdown(ends[0], SHUT_RDWR);
	close(ends[0]);
	if (child != -1)
		waitpid(child, nullptr, 0);
	return problem;
}

const char *
trap_problem(void)
{
	static bool works;
	const char *problem = works ? nullptr : trap_try();

	works = problem == nullptr;
	return problem;
}

int
trap_borrow(const struct trapped *call, int number)
{
	return RETRY(borrow(caller_process(call->tid), number));
}

/* A dead caller's id may be another's, so the call is checked last. */
bool
trap_next(int trap, struct trapped *call)
{
	struct seccomp_notif notice = {};

	if (!(events_now(trap, POLLIN) & POLLIN) ||
	    ioctl(trap, SECCOMP_IOCTL_NOTIF_RECV, &notice) == -1)
		return false;
	*call = (struct trapped){ .id = notice.id,
		.kind = CALL_CONNECT,
		.tid = (pid_t)notice.pid,
		.number = (int)notice.data.args[0],
		.address = notice.data.args[1],
		.length = (socklen_t)notice.data.args[2] };
	if (notice.data.nr != SYS_connect)
		call->kind =
		    notice.data.nr == SYS_bind ? CALL_BIND : CALL_LISTEN;
	call->socket = trap_borrow(call, call->number);
	const int error = errno;

	if (ioctl(trap, SECCOMP_IOCTL_NOTIF_ID_VALID, &notice.id) == -1 &&
	    errno == ENOENT) {
		fd_close(call->socket);
		return false;
	}
	errno = error;
	return true;
}

void
trap_continue(int trap, const struct trapped *call)
{
	struct seccomp_notif_resp answer = { .id = call->id,
		.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };

	RETRY(ioctl(trap, SECCOMP_IOCTL_NOTIF_SEND, &answer));
}

void
trap_return(int trap, const struct trapped *call, int error)
{
	struct seccomp_notif_resp answer = { .id = call->id, .error = -error };

	RETRY(ioctl(trap, SECCOMP_IOCTL_NOTIF_SEND, &answer));
}

int
trap_replace(int trap, const struct trapped *call, int fd)
{
	const int flags = RETRY(caller_fd_flags(call->tid, call->number));
	struct seccomp_notif_addfd order = { .id = call->id,
		.flags = SECCOMP_ADDFD_FLAG_SETFD,
		.srcfd = (uint32_t)fd,
		.newfd = (uint32_t)call->number,
		.newfd_flags = flags & O_CLOEXEC };

	if (flags == -1 || fcntl(fd, F_SETFL, flags & O_NONBLOCK) == -1)
		return -1;
	return RETRY(ioctl(trap, SECCOMP_IOCTL_NOTIF_ADDFD, &order)) == -1 ?
	    -1 :
	    0;
}
