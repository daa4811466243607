#include <sys/syscall.h>

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/retry.h"
#include "proc/procfs.h"

enum { PATH_SIZE = 96, CHASE_PIDS = 65536, CHASE_ROUNDS = 64 };

static const char *
path_make(char path[PATH_SIZE], pid_t pid, const char *file)
{
	if (pid == 0)
		snprintf(path, PATH_SIZE, "/proc/%s", file);
	else
		snprintf(path, PATH_SIZE, "/proc/%d/%s", pid, file);
	return path;
}

/* Our pid may be the same in an outer namespace, but there we have two. */
const char *
procfs_problem(void)
{
	char status[1024];

	if (RETRY(procfs_read(0, "self/status", status, sizeof(status))) !=
	    -1) {
		const char *pid = strstr(status, "\nPid:");

		if (pid != NULL &&
		    strtol(pid + strlen("\nPid:"), NULL, 10) == getpid() &&
		    procfs_inner_pid(status) == 0)
			return NULL;
	} else if (errno != ENOENT)
		return "cannot read /proc/self/status";
	else if (access("/proc/1", F_OK) == -1)
		return "/proc is not mounted; run: mount -t proc proc /proc";
	return "/proc belongs to another PID namespace; mount this one's, as unshare --mount-proc does";
}

pid_t
procfs_inner_pid(const char *status)
{
	char *next = strstr(status, "\nNSpid:");
	pid_t inner = 0;

	if (next != NULL && strtol(next + strlen("\nNSpid:"), &next, 10) > 0)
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
	int fd = procfs_open(pid, file, O_RDONLY);
	char *text = NULL, chunk[16384];
	size_t capacity = 0;
	ssize_t got = -1;

	for (*length = 0;
	     fd != -1 && (got = read(fd, chunk, sizeof(chunk))) != -1;) {
		if (*length + (size_t)got >= capacity) {
			char *larger = realloc(text,
			    capacity = 2 * *length + (size_t)got + 1);

			if (larger == NULL)
				break;
			text = larger;
		}
		memcpy(text + *length, chunk, (size_t)got);
		*length += (size_t)got;
		if (got == 0) {
			text[*length] = '\0';
			close(fd);
			return text;
		}
	}
	fd_close(fd);
	free(text);
	return NULL;
}

/* opendir(3) would add a stat and an allocation to each of thousands. */
static int
numbers_read(int directory, struct pids *numbers)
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
	int result = fd == -1 ? -1 : numbers_read(fd, numbers);

	fd_close(fd);
	return result;
}

static pid_t
newest_pid(void)
{
	char line[128];
	const char *last;

	if (procfs_read(0, "loadavg", line, sizeof(line)) == -1 ||
	    (last = strrchr(line, ' ')) == NULL)
		return 0;
	return atoi(last);
}

int
procfs_each(int (*visit)(pid_t, void *), void *context)
{
	struct pidset listed = { 0 };
	struct pids pids = { 0 };
	pid_t seen = newest_pid(), newest;
	int result = procfs_list(0, "", &pids), budget = CHASE_PIDS;

	for (size_t i = 0; result == 0 && i < pids.count; i++)
		result = pidset_add(&listed, pids.at[i]) == -1 ?
		    -1 :
		    visit(pids.at[i], context);
	free(pids.at);

	for (int round = 0; round < CHASE_ROUNDS && result == 0 && budget > 0 &&
	     (newest = newest_pid()) != seen;
	     round++) {
		if (newest < seen) /* the counter has wrapped */
			seen = 0;
		while (result == 0 && seen < newest && budget-- > 0)
			if (!pidset_has(&listed, ++seen))
				result = visit(seen, context);
	}
	pidset_free(&listed);
	return result;
}

int
procfs_each_possible(int (*visit)(pid_t, void *), void *context)
{
	char text[16];
	pid_t last = 0;

	if (procfs_read(1, "comm", text, sizeof(text)) == -1 && errno == ENOENT)
		last = procfs_read(0, "sys/kernel/pid_max", text,
			   sizeof(text)) > 0 ?
		    atoi(text) :
		    PID_LAST;
	for (pid_t pid = 1; pid <= last; pid++)
		if (visit(pid, context) == -1)
			return -1;
	return procfs_each(visit, context);
}

pid_t
procfs_other_thread(pid_t pid)
{
	struct pids tasks = { 0 };
	pid_t tid = -1;

	if (procfs_list(pid, "task", &tasks) == 0 && tasks.count > 1)
		tid = tasks.at[1];
	free(tasks.at);
	return tid;
}

static int
fds_visit(struct procfs_fd *each,
    int (*visit)(const struct procfs_fd *, void *), void *context)
{
	int directory = procfs_open(each->tid, "fd", O_RDONLY | O_DIRECTORY);
	struct pids fds = { 0 };
	int result = directory == -1 ? -1 : numbers_read(directory, &fds);

	for (size_t i = 0; result == 0 && i < fds.count; i++) {
		char name[16], link[64] = "";

		snprintf(name, sizeof(name), "%d", fds.at[i]);
		each->fd = fds.at[i];
		each->link = link;
		if (readlinkat(directory, name, link, sizeof(link) - 1) != -1)
			result = visit(each, context);
		else if (errno != ENOENT)
			result = -1;
		each->link = NULL;
	}
	fd_close(directory);
	free(fds.at);
	return result;
}

int
procfs_each_fd(pid_t pid, int (*visit)(const struct procfs_fd *, void *),
    void *context)
{
	struct procfs_fd each = { .pid = pid, .tid = pid, .fd = -1 };
	int result = fds_visit(&each, visit, context), saved = errno;

	/* A main thread that has ended shows no descriptors. */
	if (each.fd == -1 && (each.tid = procfs_other_thread(pid)) != -1)
		return fds_visit(&each, visit, context);
	errno = saved;
	return result;
}

ino_t
procfs_socket(const struct procfs_fd *each)
{
	static const char prefix[] = "socket:[";

	if (strncmp(each->link, prefix, strlen(prefix)) != 0)
		return 0;
	return strtoull(each->link + strlen(prefix), NULL, 10);
}
