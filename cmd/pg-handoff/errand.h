/*
 * Work that may block for good, such as reading a server's memory, done in a
 * thread.  Its end wakes the loop as a child's would, with SIGCHLD.
 */
#pragma once

#include <stddef.h>

struct errand;

/* Starts work on a copy of the data.  Returns null if there is no memory. */
struct errand *errand_start(void (*work)(void *), const void *data, size_t);

/* Returns that copy once the work is done, and null until then. */
const void *errand_result(struct errand *);

/* Lets go of it, done or not, and sets the pointer to null. */
void errand_drop(struct errand **);
