/*
 * deny ENOSYS|EPERM COMMAND...: runs the command as a strict sandbox would,
 * with pidfds, close_range, clone3 and netlink failing in that way.
 */
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <endian.h>
#include <err.h>
#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"

#define LOAD(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define FAIL_IF(value, error)                             \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), \
	    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (error))

int
main(int argc, char *argv[])
{
	if (argc < 3)
		errx(2, "usage: deny ENOSYS|EPERM COMMAND...");

	const unsigned error = strcmp(argv[1], "EPERM") == 0 ? EPERM : ENOSYS;
	struct sock_filter code[] = {
		LOAD(offsetof(struct seccomp_data, nr)),
		FAIL_IF(SYS_pidfd_open, error),
		FAIL_IF(SYS_pidfd_send_signal, error),
		FAIL_IF(SYS_pidfd_getfd, error),
		FAIL_IF(SYS_close_range, error),
		FAIL_IF(SYS_clone3, error),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
		LOAD(offsetof(struct seccomp_data, args) +
		    (BYTE_ORDER == BIG_ENDIAN ? 4 : 0)),
		FAIL_IF(AF_NETLINK, error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { LENGTH(code), code };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == -1 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == -1)
		err(2, "seccomp");
	execvp(argv[2], argv + 2);
	err(2, "%s", argv[2]);
}
