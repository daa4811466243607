#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fd.h"
#include "proc/memory.h"
#include "proc/procfs.h"

static struct answer
strings_read(pid_t pid, const char *file)
{
	struct answer answer = {};
	pid_t tid;

	answer.data = procfs_slurp(pid, file, &answer.size);
	answer.error = answer.data == nullptr ? errno : 0;
	/* A main thread that has ended has no memory to show. */
	if (answer.size == 0 && (tid = procfs_other_thread(pid)) != -1) {
		free(answer.data);
		answer.data = procfs_slurp(tid, file, &answer.size);
		answer.error = answer.data == nullptr ? errno : 0;
	}
	return answer;
}

struct answer
memory_arguments(pid_t pid)
{
	return strings_read(pid, "cmdline");
}

struct answer
memory_environment(pid_t pid)
{
	return strings_read(pid, "environ");
}

bool
memory_read(pid_t tid, uint64_t address, void *buf, size_t size)
{
	const int fd = procfs_open(tid, "mem", O_RDONLY);
	const bool whole =
	    fd != -1 && pread(fd, buf, size, (off_t)address) == (ssize_t)size;

	fd_close(fd);
	return whole;
}

int
memory_call(pid_t tid, struct call *call)
{
	char line[256];

	if (procfs_read(tid, "syscall", line, sizeof(line)) == -1)
		return -1;
	if (sscanf(line, "%ld %llx %llx", &call->number, &call->first,
		&call->second) != 3)
		call->number = -1;
	return 0;
}
