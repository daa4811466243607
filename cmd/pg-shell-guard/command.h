/* The command's environment, and its execution. */
#pragma once

#include "job/record.h"

/* Returns how much stack command_exec() needs, at most. */
size_t command_stack_size(char *const argv[]);

/*
 * Executes the command as a member of this job.  On failure it says why, and
 * returns 126 or 127.  It allocates nothing.
 */
int command_exec(const char *file, char *const argv[], const struct record *);
