/* Letting go of the descriptors that were meant for the command. */
#pragma once

#include <stddef.h>

/* Closes all but these, of which any may be -1.  Returns 0, or -1. */
int close_all_except(const int *keep, size_t count);
