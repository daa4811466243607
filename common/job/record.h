/*
 * A job's record, which its keeper holds in a memfd for others to read.  The
 * pids are those of the keeper's own namespace.
 */
#pragma once

#include "base/clock.h"
#include "proc/proc.h"

#define RECORD_FILE "pg-job"
#define RECORD_MAGIC "pg-job1"

enum { JOB_ID_LENGTH = 12, JOB_NAME_MAX = 64 };

enum record_state {
	RECORD_RUNNING,
	RECORD_LINGERING, /* the command has ended */
	RECORD_STOPPING,
	RECORD_EMPTY,  /* the kernel has said ECHILD */
	RECORD_FAILED, /* there are survivors */
};

/* Running jobs outlast an upgrade: a new layout needs a new magic. */
struct record {
	char magic[8];
	char id[16];
	char name[72];
	int64_t grace;
	int32_t signal;
	int32_t state;
	int32_t front, keeper, command, owner;
	int32_t suspended; /* the signal that has stopped the command */
	int32_t status;	   /* what the front is to exit with, as from wait(2) */
	int32_t stopped, killed;
};

bool record_id_valid(const char *id);
bool record_name_valid(const char *name);
bool record_valid(const struct record *);

/* Returns a descriptor for the record that this keeper holds, or -1. */
int record_open(pid_t keeper);

/* Both return 0, or -1.  A read that fails leaves the record as it was. */
int record_read(int fd, struct record *);
int record_write(int fd, const struct record *);
