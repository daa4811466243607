/*
 * A generation: one run of the server, under a guard.  A run of a readiness
 * probe is stopped and reaped in the same way, and so is one too.
 */
#pragma once

#include <bsd/sys/queue.h>

#include "binder.h"
#include "channel.h"
#include "drain.h"
#include "job/record.h"
#include "job/stop.h"
#include "notify.h"

enum stage {
	STAGE_RUNNING,
	STAGE_SIGNALLED, /* its guard has been told to stop it */
	STAGE_ENDED,	 /* its guard has been reaped */
	STAGE_GONE,	 /* and nothing of its job is left */
};

struct generation {
	TAILQ_ENTRY(generation) link;
	unsigned number; /* 0 for a probe */
	enum stage stage;
	int status;   /* once it has ended, as from wait(2) */
	bool dropped; /* nobody refers to it, so it is freed when gone */
	bool ready;   /* it has been seen to be */
	msec_t started, signal_at, kill_at;
	msec_t grace; /* from the signal until its guard is killed */

	/* The guard leads its session, and tells the rest on --status-fd. */
	struct proc guard, keeper, command;
	char id[JOB_ID_LENGTH + 1]; /* empty until told */
	int pidfd;		    /* of the command while it runs, or -1 */
	bool died; /* the command has; its leftovers may keep the guard */
	struct reader news;
	bool reported; /* the guard has seen its job out */

	struct stop remains; /* if both guard processes were killed */
	struct notify notify;
	struct channel channel;
	struct binder binder;
	struct drain drain;
};

TAILQ_HEAD(generations, generation);

/* Returns one that has no process and no descriptor yet, or null. */
struct generation *generation_new(void);
void generation_free(struct generation *);

/* Has its command been started; and does that still run? */
bool generation_has_started(const struct generation *);
bool generation_is_alive(struct generation *);

/* Is its command a shell that has children? */
bool generation_is_wrapper(struct generation *);

/* Says how it ended, as in "generation 2 exited with status 1". */
void generation_describe_end(const struct generation *, char *text,
    size_t size);

/* Has it signalled after this long, once its drain is over. */
void generation_stop(struct generation *, msec_t after);

/* The same, for a caller that lets go of it.  Sets the pointer to null. */
void generation_drop(struct generation **, msec_t after);

/* Reaps, reads, answers, signals and frees what is due.  Leaves notices. */
void generations_step(struct generations *, struct lanes *);
void generations_wait(const struct generations *, struct waits *);

/* Has each been told to stop, or ended? */
bool generations_are_signalled(const struct generations *);

/* Is no socket joining a group, and no child of ours between fork and exec? */
bool generations_are_settled(const struct generations *);

/* Returns how many are not gone, but for these two.  Probes count if asked. */
int generations_count(const struct generations *, const struct generation *,
    const struct generation *, bool probes);
