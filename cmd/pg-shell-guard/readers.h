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
constexpr msec_t READER_PAUSE = 5 * SECOND;

enum activity {
	ACTIVITY_IDLE,
	ACTIVITY_STIRRING, /* a slow consumer, or an idle program that logs */
	ACTIVITY_BUSY,
};

/* What the readers had done at the last look.  Zeroed, there has been none. */
struct work {
	bool measured, running;
	bool given_output; /* one has had input, or is a subshell on a pipe */
	struct effort {
		int64_t written;
		ticks_t cpu;
	} effort; /* when they were last seen to be busy */
	int64_t stirs;
	msec_t busy_until, stirring_until;
};

/* Adds the readers in a tree to a set; maybe only those whose input is open. */
void readers_find(const struct tree *, struct input own, bool only_open,
    struct pidset *);

/* Notes whether they have been given output, before they can read it all. */
void readers_note(const struct tree *readers, struct input own, struct work *);

/* Returns the most that one of them is doing, or has done of late. */
enum activity readers_activity(const struct tree *readers, struct input own,
    struct work *);
