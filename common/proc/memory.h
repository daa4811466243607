/*
 * What is in the memory and the registers of another process.  Reading its
 * memory can block for good, so do that in parallel_ask() with may_block.
 */
#pragma once

#include "proc/parallel.h"

/* Both answer with strings, each ended by a NUL. */
struct answer memory_arguments(pid_t);
struct answer memory_environment(pid_t);

/* Copies size bytes from that address.  Returns true if it got them all. */
bool memory_read(pid_t, uint64_t address, void *, size_t size);

struct call {
	long number; /* -1 if the thread sleeps in none */
	unsigned long long first, second;
};

/* Reads the system call that a thread sleeps in.  Returns 0, or -1. */
int memory_call(pid_t tid, struct call *);
