/*
 * Two processes watch each other, both subreapers.  The front is the one that
 * the caller started.  Its child, the keeper, is the command's parent.  Each
 * has its own copy of struct guard, and whichever survives empties the job.
 */
#pragma once

#include <sys/signalfd.h>

#include <signal.h>
#include <stdnoreturn.h>

#include "job/keeper.h"
#include "job/stop.h"

enum { OWNER_PARENT = -1, OWNER_NONE = 0 };

struct options {
	const char *file;     /* to execute */
	const char *shell[4]; /* with -c, the words that precede the operands */
	char **operands;
	const char *name;
	const char *report;
	pid_t owner;
	int owner_fd, status_fd;
	int signal;
	msec_t timeout, grace;
	msec_t linger, drain; /* for any leftover; for one that drains a pipe */
	bool unguarded;	      /* --owner-env names a variable that is not set */
	bool leader_first, fail_on_leak, quiet;
};

/* A copy, for the keeper overwrites the arguments with its title. */
struct command {
	const char *file;
	char **argv;
};

struct owner {
	struct proc proc; /* pid 0: none.  Read only if there is no pidfd. */
	int pidfd, fd;
};

enum state {
	STATE_RUNNING,
	STATE_LINGERING, /* the command has ended; leftovers may finish */
	STATE_LEADER,	 /* the stop signal has gone to the command alone */
	STATE_STOPPING,
	STATE_DONE,
};

enum cause {
	CAUSE_EXIT,
	CAUSE_TIMEOUT,
	CAUSE_OWNER,
	CAUSE_SIGNAL,
	CAUSE_DESTROY,
	CAUSE_GUARD_KILLED,
	CAUSE_KEEPER_KILLED,
};

/* The killing of our own children; see brood.c. */
struct brood {

	msec_t began;
	struct tree outsiders; /* the front's descendants from before the job */
	bool hosting; /* some member is a guest: a pg-destroy inside the job */
};

struct guard {
	struct options opt;
	struct owner owner;
	struct record record;
	int record_fd, report_fd, signal_fd;
	int tripwire[2];

	/* What the caller gave us, and the command is to get. */
	sigset_t mask;
	struct sigaction on_child;
	bool terminal;
	ino_t stdin_pipe;

	enum state state;
	enum cause cause;
	pid_t command;	    /* 0 once it has been reaped */
	int command_status; /* as from wait(2); -1 if unknown */
	msec_t timeout_at, linger_until, drain_until;
	struct stop stop;
	struct brood brood;
	struct tree leftovers;
	bool leaked, cut_short;
};

void options_parse(struct options *, int argc, char *argv[]);

size_t command_size(const struct options *);
struct command command_copy(const struct options *, char *words[], char *text);
noreturn void command_exec(const struct command *, const struct record *);

void owner_open(struct owner *, const struct options *);
bool owner_polled(const struct owner *);
void owner_close(struct owner *);

void front_prepare(struct guard *);
noreturn void front_run(struct guard *);

noreturn void keeper_run(struct guard *, const struct command *, char *argv[]);

bool launch_on_terminal(void);
void launch_command(struct guard *, const struct command *);

void relay_from_caller(const struct guard *, const siginfo_t *);
void relay_to_command(const struct guard *, const struct signalfd_siginfo *);
void relay_to_front(const struct guard *, int signo);
void relay_suspension(struct guard *, int signo);
void relay_follow_suspension(struct guard *);

/* Runs the job to its end, and leaves the status in the record. */
void job_supervise(struct guard *);
void job_outwait(struct guard *);
void job_publish(struct guard *);

/* Reaps what has ended.  True if the job is empty. */
bool brood_reap(struct guard *);
void brood_kill(struct guard *);
void brood_admit(struct guard *, pid_t guest);
int brood_estrange(struct guard *);
void brood_inherit(struct guard *);

bool leftovers_draining(struct guard *);
void leftovers_note(struct guard *);
void leftovers_tell(const struct guard *);

void outcome_conclude(struct guard *);

int report_open(const char *path);
void status_open(int fd);
void status_started(const struct guard *);
void status_ended(const struct guard *);
int report_write(const struct guard *);
