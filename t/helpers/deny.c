/*
 * deny HOW[:CALL] COMMAND...: runs the command as a strict sandbox would, with
 * pidfds, close_range, clone3 and netlink denied, or else that one call.
 *
 * HOW is ENOSYS, EPERM or EINVAL; or KILL, as under systemd's SystemCallFilter;
 * or NOTIFY, which leaves a seccomp listener open, as some containers do.
 */
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define DENY_IF(value, action)                            \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), \
	    BPF_STMT(BPF_RET | BPF_K, action)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

enum { LISTENER_FD = 100 };

static const struct {
	const char *name;
	unsigned value;
} words[] = {
	{ "ENOSYS", SECCOMP_RET_ERRNO | ENOSYS },
	{ "EPERM", SECCOMP_RET_ERRNO | EPERM },
	{ "EINVAL", SECCOMP_RET_ERRNO | EINVAL },
	{ "KILL", SECCOMP_RET_KILL_PROCESS },
	{ "NOTIFY", SECCOMP_RET_USER_NOTIF },
	{ "acct", SYS_acct },
	{ "pidfd_getfd", SYS_pidfd_getfd },
	{ "pidfd_open", SYS_pidfd_open },
	{ "seccomp", SYS_seccomp },
};

static unsigned
word_value(const char *name)
{
	for (size_t i = 0; i < LENGTH(words); i++)
		if (strcmp(words[i].name, name) == 0)
			return words[i].value;
	errx(2, "unknown word: %s", name);
}

static void
filter_install(struct sock_fprog program, unsigned action)
{
	const unsigned flags = action == SECCOMP_RET_USER_NOTIF ?
	    SECCOMP_FILTER_FLAG_NEW_LISTENER :
	    0;
	long listener;

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == -1 ||
	    (listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
		 &program)) == -1 ||
	    (flags != 0 && fcntl((int)listener, F_DUPFD, LISTENER_FD) == -1))
		err(2, "seccomp");
}

int
main(int argc, char *argv[])
{
	if (argc < 3)
		errx(2, "usage: deny HOW[:CALL] COMMAND...");

	char *call = argv[1];
	const unsigned action = word_value(strsep(&call, ":"));
	struct sock_filter one[] = {
		LOAD(offsetof(struct seccomp_data, nr)),
		DENY_IF(call != nullptr ? word_value(call) : 0, action),
		ALLOW,
	};
	struct sock_filter all[] = {
		LOAD(offsetof(struct seccomp_data, nr)),
		DENY_IF(SYS_pidfd_open, action),
		DENY_IF(SYS_pidfd_send_signal, action),
		DENY_IF(SYS_pidfd_getfd, action),
		DENY_IF(SYS_close_range, action),
		DENY_IF(SYS_clone3, action),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
		LOAD(offsetof(struct seccomp_data, args) +
		    (BYTE_ORDER == BIG_ENDIAN ? 4 : 0)),
		DENY_IF(AF_NETLINK, action),
		ALLOW,
	};

	if (call != nullptr)
		filter_install((struct sock_fprog){ LENGTH(one), one }, action);
	else
		filter_install((struct sock_fprog){ LENGTH(all), all }, action);
	execvp(argv[2], argv + 2);
	err(2, "%s", argv[2]);
}
