/*
 * A reader is a leftover that may still hold some of the command's output: its
 * standard input is a pipe or a socket other than the guard's own, or it reads
 * a named pipe.  Its descendants count with it.  A server is no reader, nor is
 * what started it.
 */
#pragma once

#include "input.h"
#include "job/tree.h"

/* How long after its last work a reader counts as busy. */
#define READER_PAUSE (5 * SECOND)

/* What the readers had done at the last look.  Zeroed, there has been none. */
struct work {
	bool measured;
	bool given_output; /* one has had input, or is a subshell on a pipe */
	int64_t written;
	ticks_t cpu;
	msec_t busy_until;
};

/* Adds the readers in a tree to a set; maybe only those whose input is open. */
void readers_find(const struct tree *, struct input own, bool only_open,
    struct pidset *);

/* Is one of them running, or has one held data or done work of late? */
bool readers_busy(const struct tree *readers, struct input own, struct work *);
