/* The open descriptors of another process. */
#pragma once

#include <sys/stat.h>

#include "base/pids.h"

struct descriptor {
	pid_t tid; /* the thread in whose table it is */
	int fd;
	const char *link; /* what the kernel calls it */
};

/* Appends their numbers.  Returns 0, or -1. */
int descriptors_list(pid_t, struct pids *numbers);

/*
 * Visits each, also when the main thread has ended.  Returns 0, -1, or the
 * first result of a visit that is not 0.
 */
int descriptors_each(pid_t, int (*visit)(const struct descriptor *, void *),
    void *);

/* As stat(2) and open(2), for what a descriptor leads to. */
int descriptor_stat(pid_t, int fd, struct stat *);
int descriptor_open(pid_t, int fd, int flags);

/* Returns the inode of the socket that it leads to, or 0. */
ino_t descriptor_socket(const struct descriptor *);

bool descriptor_is_memfd(const struct descriptor *, const char *name);

/* Does it hold a lock of any kind on this file? */
bool descriptor_locks(const struct descriptor *, const struct stat *file);

struct polled {
	int epoll, fd;
	unsigned events;
	unsigned long long data, inode;
};

/* If it is an epoll set, visits each entry. */
void descriptor_each_polled(const struct descriptor *,
    void (*visit)(const struct polled *, void *), void *);

struct inodes {
	ino_t *at;
	size_t count;
};

/* Appends the inode of each of its sockets.  Returns 0, or -1. */
int descriptors_sockets(pid_t, struct inodes *);
