/* The descriptor table of this process. */
#pragma once

#include <stddef.h>

/*
 * Fills the gaps in 0 to 2, so that no message lands in a file of ours.
 * A command that is executed later finds them closed again.
 */
int fd_reserve_standard(void);

/* Closes fd, unless it is -1, and leaves errno alone. */
void fd_close(int fd);

/* Writes what fd takes at once, and drops the rest. */
void fd_offer(int fd, const void *data, size_t size);
