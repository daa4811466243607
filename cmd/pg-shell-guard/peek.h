/* Looking into the pipes and sockets of another process, without reading. */
#pragma once

#include <sys/types.h>

/* What cannot be seen is false. */
struct flow {
	bool unread; /* bytes are waiting */
	bool open;   /* more can still come */
};

/* Looks into the pipe that a process reads on this descriptor. */
struct flow peek_pipe(pid_t, int fd);

/* Has the pipe that it writes on this descriptor no room? */
bool peek_pipe_is_full(pid_t, int fd);

/* Looks into a Unix or TCP socket of our network namespace. */
struct flow peek_socket(ino_t);
