#include <sys/stat.h>
#include <sys/syscall.h>

#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#include "base/fd.h"
#include "input.h"
#include "proc/descriptors.h"

/* What we need of statx(2), which musl does not declare. */
enum { WANT_TYPE_AND_INODE = 0x101, FROM_CACHE = 0x4000 };

struct file_facts {
	uint32_t before_mode[7];
	uint16_t mode;
	uint64_t inode;
	uint64_t rest[27];
};

/*
 * A plain stat(2) asks the file system's server, which may never answer.  But
 * before Linux 4.11 there is no other.
 */
static struct input
input_identify(int fd)
{
	struct file_facts file = { 0 };
	struct stat st;

	if (syscall(SYS_statx, fd, "", AT_EMPTY_PATH | FROM_CACHE,
		WANT_TYPE_AND_INODE, &file) == -1 &&
	    fstat(fd, &st) == 0)
		file = (struct file_facts){ .mode = (uint16_t)st.st_mode,
			.inode = st.st_ino };
	if (!S_ISFIFO(file.mode) && !S_ISSOCK(file.mode))
		return (struct input){ 0 };
	return (struct input){ file.inode, S_ISSOCK(file.mode) };
}

struct input
input_own(void)
{
	return input_identify(STDIN_FILENO);
}

struct input
input_of(pid_t pid)
{
	const int fd = descriptor_open(pid, STDIN_FILENO, O_PATH);
	const struct input input =
	    fd != -1 ? input_identify(fd) : (struct input){ 0 };

	fd_close(fd);
	return input;
}

struct flow
input_flow(pid_t pid, struct input input)
{
	return input.is_socket ? flow_of_socket(input.inode) :
				 flow_of_pipe(pid);
}
