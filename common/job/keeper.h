/*
 * A job's keeper, the parent of its command, as other processes know it: it is
 * named pg:ID, and takes requests as a queued signal.
 */
#pragma once

#include "job/record.h"

#define KEEPER_PREFIX "pg:"

enum { REQUEST_SIGNAL = 64 };

/* Signal 0 stops nothing: it asks that the sender be left to finish. */
struct request {
	int signal;
	msec_t grace;
};

/* Returns the id of the job that this process keeps, or null if none. */
const char *keeper_id(const struct proc *);

/* Sends it a request.  Returns 0, or -1. */
int keeper_request(struct proc *keeper, struct request);

/* From a request to the value of its signal, and back. */
int request_pack(struct request);
struct request request_unpack(int value);
