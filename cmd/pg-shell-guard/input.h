/* The input and output of a process, seen without waiting for any file system.
 */
#pragma once

#include "peek.h"

/* Zeroed, it is neither a pipe nor a socket. */
struct input {
	ino_t inode;
	int fd;
	bool is_socket;
};

/* Says what our own standard input is. */
struct input input_own(void);

/*
 * Finds what the job feeds a process through: its standard input, or else a
 * named pipe that it has open for reading.  Our own input does not count.
 */
struct input input_of(pid_t, struct input own);

/* Looks into that process's input. */
struct flow input_flow(pid_t, struct input);

/* Is its standard output a pipe with no room? */
bool output_is_full(pid_t);
