
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "proc/descriptors.h"
#include "proc/procfs.h"

int
descriptors_list(pid_t pid, struct pids *numbers)
{
	return procfs_list(pid, "fd", numbers);
}

static int
thread_visit(struct descriptor *each,
    int (*visit)(const struct descriptor *, void *), void *context)
{
	int directory = procfs_open(each->tid, "fd", O_RDONLY | O_DIRECTORY);
	struct pids fds = {};
	int result = directory == -1 ? -1 : procfs_numbers(directory, &fds);

	for (size_t i = 0; result == 0 && i < fds.count; i++) {
		char name[16], link[64] = "";

		snprintf(name, sizeof(name), "%d", fds.at[i]);
		each->fd = fds.at[i];
		each->link = link;
		if (readlinkat(directory, name, link, sizeof(link) - 1) != -1)
			result = visit(each, context);
		else if (errno != ENOENT)
			result = -1;
		each->link = nullptr;
	}
	fd_close(directory);
	free(fds.at);
	return result;
}

int
descriptors_each(pid_t pid, int (*visit)(const struct descriptor *, void *),
    void *context)
{
	struct descriptor each = { .tid = pid, .fd = -1 };
	int result = thread_visit(&each, visit, context), saved = errno;

	/* A main thread that has ended shows no descriptors. */
	if (each.fd == -1 && (each.tid = procfs_other_thread(pid)) != -1)
		return thread_visit(&each, visit, context);
	errno = saved;
	return result;
}

ino_t
descriptor_socket(const struct descriptor *each)
{
	static const char prefix[] = "socket:[";

	if (strncmp(each->link, prefix, strlen(prefix)) != 0)
		return 0;
	return strtoull(each->link + strlen(prefix), nullptr, 10);
}

int
descriptor_stat(pid_t pid, int fd, struct stat *st)
{
	char file[32];

	snprintf(file, sizeof(file), "fd/%d", fd);
	return procfs_stat(pid, file, st);
}

int
descriptor_open(pid_t pid, int fd, int flags)
{
	char file[32];

	snprintf(file, sizeof(file), "fd/%d", fd);
	return procfs_open(pid, file, flags);
}

bool
descriptor_is_memfd(const struct descriptor *each, const char *name)
{
	char link[64];

	snprintf(link, sizeof(link), "/memfd:%s (deleted)", name);
	return strcmp(each->link, link) == 0;
}

static char *
info_read(const struct descriptor *each)
{
	char file[32];
	size_t length;

	snprintf(file, sizeof(file), "fdinfo/%d", each->fd);
	return procfs_slurp(each->tid, file, &length);
}

bool
descriptor_locks(const struct descriptor *each, const struct stat *file)
{
	char *info = each->link[0] == '/' ? info_read(each) : nullptr;
	struct stat st;
	const bool locks = info != nullptr &&
	    strstr(info, "\nlock:") != nullptr &&
	    descriptor_stat(each->tid, each->fd, &st) == 0 &&
	    st.st_ino == file->st_ino && st.st_dev == file->st_dev;

	free(info);
	return locks;
}

/* Its lines are "tfd: 3 events: 19 data: 3  pos:0 ino:61af sdev:8". */
void
descriptor_each_polled(const struct descriptor *each,
    void (*visit)(const struct polled *, void *), void *context)
{
	struct polled polled = { .epoll = each->fd };
	char *text, *next;

	if (strcmp(each->link, "anon_inode:[eventpoll]") != 0)
		return;
	next = text = info_read(each);
	for (char *line; (line = strsep(&next, "\n")) != nullptr;)
		if (sscanf(line,
			"tfd: %d events: %x data: %llx pos:%*d ino:%llx",
			&polled.fd, &polled.events, &polled.data,
			&polled.inode) == 4)
			visit(&polled, context);
	free(text);
}

static int
socket_collect(const struct descriptor *each, void *context)
{
	struct inodes *inodes = context;
	const ino_t inode = descriptor_socket(each);

	return inode != 0 ? ARRAY_PUSH(inodes, inode) : 0;
}

int
descriptors_sockets(pid_t pid, struct inodes *inodes)
{
	return descriptors_each(pid, socket_collect, inodes);
}
