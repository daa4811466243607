#include <sys/stat.h>
#include <sys/syscall.h>

#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#include "base/fd.h"
#include "input.h"
#include "proc/descriptors.h"
#include "proc/glance.h"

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
	struct file_facts file = {};
	struct stat st;

	if (syscall(SYS_statx, fd, "", AT_EMPTY_PATH | FROM_CACHE,
		WANT_TYPE_AND_INODE, &file) == -1 &&
	    fstat(fd, &st) == 0)
		file = (struct file_facts){ .mode = (uint16_t)st.st_mode,
			.inode = st.st_ino };
	if (!S_ISFIFO(file.mode) && !S_ISSOCK(file.mode))
		return (struct input){};
	return (struct input){ .inode = file.inode,
		.is_socket = S_ISSOCK(file.mode) };
}

struct input
input_own(void)
{
	return input_identify(STDIN_FILENO);
}

static struct input
input_at(pid_t pid, int number)
{
	const int fd = descriptor_open(pid, number, O_PATH);
	struct input input = fd != -1 ? input_identify(fd) : (struct input){};

	fd_close(fd);
	input.fd = number;
	return input;
}

struct search {
	struct input own, found;
};

/* Whoever has a named pipe open for writing too is waiting for no end of it. */
static int
input_visit(const struct descriptor *each, void *context)
{
	struct search *search = context;

	if (each->fd != STDIN_FILENO &&
	    (each->link[0] != '/' || !glance_read_only(each->tid, each->fd)))
		return 0;

	const struct input input = input_at(each->tid, each->fd);

	if (input.inode == 0 || input.inode == search->own.inode)
		return 0;
	search->found = input;
	return 1;
}

struct input
input_of(pid_t pid, struct input own)
{
	struct search search = { .own = own };

	descriptors_each(pid, input_visit, &search);
	return search.found;
}

struct flow
input_flow(pid_t pid, struct input input)
{
	if (input.inode == 0)
		return (struct flow){};
	return input.is_socket ? peek_socket(input.inode) :
				 peek_pipe(pid, input.fd);
}

bool
output_is_full(pid_t pid)
{
	const struct input output = input_at(pid, STDOUT_FILENO);

	return output.inode != 0 && !output.is_socket &&
	    peek_pipe_is_full(pid, STDOUT_FILENO);
}
