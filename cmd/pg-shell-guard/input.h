/* The standard input of a process, seen without waiting for any file system. */
#pragma once

#include "flow.h"

/* Zeroed, it is neither a pipe nor a socket. */
struct input {
	ino_t inode;
	bool is_socket;
};

/* Both say what kind of input it is. */
struct input input_own(void);
struct input input_of(pid_t);

/* Looks into that process's input. */
struct flow input_flow(pid_t, struct input);
