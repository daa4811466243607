#include <sys/syscall.h>

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "proc/procfs.h"

enum { PATH_SIZE = 160 };

/* snprintf(3) would cost the guard's start-up several page faults. */
static const char *
path_make(char path[PATH_SIZE], pid_t pid, const char *file)
{
	char *start = path + sizeof("/proc/4294967295");

	*stpncpy(start, file, (size_t)(path + PATH_SIZE - 1 - start)) = '\0';
	if (pid != 0)
		*--start = '/';
	for (unsigned rest = (unsigned)pid; rest != 0; rest /= 10)
		*--start = (char)('0' + rest % 10);
	return memcpy(start - 6, "/proc/", 6);
}

pid_t
procfs_inner_pid(const char *status)
{
	char *next = strstr(status, "\nNSpid:");
	pid_t inner = 0;

	if (next != nullptr && strtol(next + strlen("\nNSpid:"), &next, 10) > 0)
		while (next[0] == '\t' && next[1] != '\0')
			inner = (pid_t)strtol(next + 1, &next, 10);
	return inner;
}

bool
procfs_is_fault(int error)
{
	return error == EMFILE || error == ENFILE || error == ENOMEM ||
	    error == EINTR || error == EIO;
}

int
procfs_open(pid_t pid, const char *file, int flags)
{
	char path[PATH_SIZE];

	return open(path_make(path, pid, file), flags | O_CLOEXEC);
}

int
procfs_stat(pid_t pid, const char *file, struct stat *st)
{
	char path[PATH_SIZE];

	return stat(path_make(path, pid, file), st);
}

ssize_t
procfs_read(pid_t pid, const char *file, char *buf, size_t size)
{
	int fd = procfs_open(pid, file, O_RDONLY);

	if (fd == -1)
		return -1;

	ssize_t length = read(fd, buf, size - 1);

	fd_close(fd);
	if (length != -1)
		buf[length] = '\0';
	return length;
}

ssize_t
procfs_link(pid_t pid, const char *file, char *buf, size_t size)
{
	char path[PATH_SIZE];
	ssize_t length = readlink(path_make(path, pid, file), buf, size - 1);

	if (length != -1)
		buf[length] = '\0';
	return length;
}

char *
procfs_slurp(pid_t pid, const char *file, size_t *length)
{
	const int fd = procfs_open(pid, file, O_RDONLY);
	char *text = nullptr, *larger, chunk[16384];
	ssize_t got;

	*length = 0;
	while (fd != -1 && (got = read(fd, chunk, sizeof(chunk))) != -1 &&
	    (larger = realloc(text, *length + (size_t)got + 1)) != nullptr) {
		text = larger;
		*(char *)mempcpy(text + *length, chunk, (size_t)got) = '\0';
		*length += (size_t)got;
		if (got == 0) {
			close(fd);
			return text;
		}
	}
	fd_close(fd);
	free(text);
	return nullptr;
}

/* opendir(3) would add a stat and an allocation to each of thousands. */
int
procfs_numbers(int directory, struct pids *numbers)
{
	alignas(struct dirent) char buf[16384];
	long length;

	while ((length = syscall(SYS_getdents64, directory, buf, sizeof(buf))) >
	    0)
		for (long at = 0; at < length;) {
			const struct dirent *entry =
			    (const struct dirent *)(buf + at);

			if (isdigit((unsigned char)entry->d_name[0]) &&
			    ARRAY_PUSH(numbers, atoi(entry->d_name)) == -1)
				return -1;
			at += entry->d_reclen;
		}
	return (int)length;
}

int
procfs_list(pid_t pid, const char *directory, struct pids *numbers)
{
	int fd = procfs_open(pid, directory, O_RDONLY | O_DIRECTORY);
	int result = fd == -1 ? -1 : procfs_numbers(fd, numbers);

	fd_close(fd);
	return result;
}

pid_t
procfs_other_thread(pid_t pid)
{
	struct pids tasks = {};
	pid_t tid = -1;

	if (procfs_list(pid, "task", &tasks) == 0 && tasks.count > 1)
		tid = tasks.at[1];
	free(tasks.at);
	return tid;
}
