/*
 * What a job's keeper shows to other processes, and what it takes from them.
 * It is named pg:ID, holds its record in a memfd, and takes requests as a
 * queued signal.  The pids are those of the keeper's own namespace.
 */
#ifndef RECORD_H
#define RECORD_H

#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"
#include "proc/proc.h"

#define RECORD_FILE "pg-job"
#define RECORD_MAGIC "pg-job1"
#define KEEPER_PREFIX "pg:"

enum { JOB_ID_LENGTH = 12, JOB_NAME_MAX = 64, REQUEST_SIGNAL = 64 };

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
int record_read(int fd, struct record *);
int record_write(int fd, const struct record *);

/* The job's id if this is the name of a keeper, else NULL. */
const char *record_keeper_id(const char *process_name);

/* Opens the record that this keeper holds. */
int record_open(pid_t keeper);

/* Signal 0 stops nothing: it asks that the sender be left to finish. */
struct request {
	int signal;
	msec_t grace;
};

int request_pack(struct request);
struct request request_unpack(int value);

#endif
