/* The descriptor table of this process. */
#ifndef FD_H
#define FD_H

#include <stddef.h>

/*
 * Fills the gaps in 0 to 2, so that no message lands in a file of ours.
 * A command that is executed later finds them closed again.
 */
int fd_reserve_standard(void);

/* Closes all but these, of which any may be -1. */
int fd_close_except(const int *keep, size_t count);

/* Closes fd, unless it is -1, and leaves errno alone. */
void fd_close(int fd);

#endif
