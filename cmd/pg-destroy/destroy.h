#ifndef DESTROY_H
#define DESTROY_H

#include "job/stop.h"
#include "select/search.h"

struct options {
	struct selector selector;
	int signal;   /* 0: the job's own */
	msec_t grace; /* -1: the job's own */
	bool all, missing_ok, dry_run, json, quiet;
};

enum stage {
	STAGE_NEW,
	STAGE_ASKED,   /* the keeper is stopping its job */
	STAGE_LADDER,  /* we are stopping the members */
	STAGE_DISMISS, /* the job is empty, and its guard should exit */
	STAGE_EVICT,   /* it did not, and has been killed */
	STAGE_DONE,
};

enum scope { SCOPE_JOB, SCOPE_TREE, SCOPE_FAILED };

/* The stopping of one target. */
struct task {
	const struct target *target;
	char label[128];
	enum stage stage;
	enum scope scope;
	struct request request;
	struct stop stop;
	struct proc keeper, front; /* pid 0: gone */
	struct record record;
	int record_fd;
	bool inside; /* we are a member */
	msec_t answer_by, deadline;
};

struct tasks {
	struct task *at;
	size_t count;
};

/* Our own place in what we destroy. */
struct insider {
	struct tree lineage;
	struct pidset guards; /* the guard processes above us */
	bool inside;
};

int insider_find(struct insider *);
bool insider_is_in(const struct insider *, const struct target *);
void insider_withdraw(struct insider *);
void insider_spare(const struct insider *, struct tree *);
bool insider_is_last(const struct insider *, const struct tree *);
void insider_free(struct insider *);

void task_init(struct task *, struct target *, const struct options *);
int task_request(struct proc *keeper, struct request);

/* Does what is due.  Returns the process whose end is awaited, if one is. */
struct proc *task_step(struct task *, const struct insider *);
void tasks_run(struct tasks *, const struct insider *, bool chatty);

/* Who might start a new listener on the port that we free. */
struct respawn {
	int port; /* 0: no port is being freed */
	struct tree parents;
	struct pids elders; /* the children that they had */
};

int respawn_prepare(struct respawn *, const struct targets *,
    const struct selector *);

/* Fails the last task if the port is held again. */
void respawn_check(struct respawn *, struct tasks *);

void result_label(const struct target *, char *label, size_t size);
void result_preview(const struct targets *, const struct options *);
void result_print(const struct tasks *, const struct options *);

#endif
