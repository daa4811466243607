/*
 * The arguments of other processes.  They are in each one's own memory, and a
 * read of that can block for good, so a child does the reading.
 */
#pragma once

#include "proc/memory.h"

/* Fills in an answer for each pid.  One that comes too late stays zeroed. */
void member_argv_read(const struct pids *, struct answer answers[]);
