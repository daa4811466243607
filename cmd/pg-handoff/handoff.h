/*
 * One poll loop (loop.c) gathers facts about generations and clients.  One
 * state machine (swap.c) acts on them.
 */
#pragma once

#include <bsd/sys/queue.h>
#include <limits.h>
#include <poll.h>

#include "job/find.h"
#include "net/gather.h"

enum { REQUEST_MAX = 4096, CLIENTS_MAX = 64, REASON_SIZE = 1024 };

#define REQUEST_TIME (10 * SECOND)

enum role { ROLE_RESIDENT, ROLE_SWAP, ROLE_QUERY };

enum query { QUERY_BAD, QUERY_STATE, QUERY_SWAP };

enum readiness { READY_AUTO, READY_NOTIFY, READY_FD, READY_EXEC, READY_DELAY };

struct options {
	enum role role;
	struct socket_options sockets;
	char **command;
	const char *control, *lock, *pidfile;
	struct address control_address;
	enum readiness readiness;
	int ready_fd;
	const char *ready_script;
	msec_t ready_delay, ready_timeout, settle, grace;
	int signal;
	bool exclusive, cooperative, respawn, json;
	struct {
		const char **at;
		size_t count;
	} allowed;
	struct {
		uid_t *at;
		size_t count;
	} users;
};

/* Lines that arrive in pieces. */
struct reader {
	int fd; /* -1 once it has ended */
	size_t used;
	bool overlong; /* the start of this line has been dropped */
	char text[REQUEST_MAX];
};

enum line { LINE_NONE, LINE_WHOLE, LINE_BAD };

/* What to run, and where. */
struct program {
	char file[PATH_MAX], directory[PATH_MAX];
};

/* A program with its symbolic links resolved, so that it can be run again. */
struct release {
	struct program program;
	char real[PATH_MAX];
};

enum word {
	WORD_NONE,
	WORD_HELLO,
	WORD_DRAINED,
	WORD_SEALED,
	WORD_READY,
	WORD_RESUMED,
	WORD_ALIVE
};

struct generation {
	TAILQ_ENTRY(generation) link;
	unsigned number;
	pid_t pid;	/* its guard's, and so its session's */
	struct job job; /* once the keeper has been seen */
	msec_t started, stop_at, kill_at;
	int status;    /* as from wait(2) */
	bool stopping; /* the guard has been told */
	bool ended;    /* the guard has been reaped */
	bool gone;     /* and nothing of the job is left */

	int notify_fd;
	struct reader channel; /* PG_CONTROL_FD, or --ready fd:N */
	bool notified;	       /* it has said READY=1 */
	bool signalled; /* it has given the sign that --ready waits for */
	bool unready;	/* it was kept, though not seen to be ready */
	int blind_looks;
	enum word awaited; /* WORD_NONE once it has been said */
	msec_t heard;
};

TAILQ_HEAD(generations, generation);

struct client {
	struct reader reader;
	msec_t deadline;
};

struct control {
	struct slot slot;
	struct client *clients[CLIENTS_MAX]; /* oldest first */
	size_t count, room;
	int waiter; /* the client that asked for the swap, or -1 */
	msec_t retry_at, pause;
};

enum state {
	STATE_SERVING,
	STATE_BACKOFF, /* --respawn: nothing serves for now */
	STATE_HELLO,
	STATE_DRAINING,
	STATE_SEALING,
	STATE_VACATING, /* until every older generation is gone */
	STATE_LOCKING,
	STATE_BEGINNING,
	STATE_STARTING,
	STATE_SETTLING,
	STATE_ROLLING_BACK,
	STATE_RESUMING,
	STATE_CLOSING,
	STATE_DONE,
};

enum purpose { PURPOSE_START, PURPOSE_SWAP, PURPOSE_FALLBACK };

/* One try at bringing up a generation. */
struct attempt {
	enum purpose purpose;
	struct program program;
	struct release release;
	bool had_incumbent;
	bool must_notify;	   /* as the incumbent did */
	bool paused;		   /* the incumbent has been told to drain */
	char reason[REASON_SIZE];  /* why the swap failed */
	char trouble[REASON_SIZE]; /* why this attempt did */
};

struct handoff {
	struct options opt;
	struct sockets sockets;
	bool broken[SOCKETS_MAX]; /* reported as past repair */
	struct control control;
	pid_t pid;
	char guard[PATH_MAX];
	struct program program;	 /* what the next generation runs */
	struct release previous; /* what the last one to serve ran */
	int signal_fd, pidfile_fd;

	struct generations generations;
	struct generation *incumbent, *successor;
	struct generation *last; /* when closing, the one that we exit as */
	unsigned started;
	msec_t confirm_at; /* when to try again to list our children */
	pid_t probe;	   /* of --ready exec:, while one runs */
	unsigned probed;   /* the generation that it is for */

	enum state state;
	msec_t entered, deadline, look_at, backoff;
	struct attempt attempt;
	bool changed, swap_wanted, announced;
	int status; /* to exit with, as from wait(2) */
};

enum outcome {
	OUTCOME_COMMITTED,
	OUTCOME_ROLLED_BACK,
	OUTCOME_FAILED,
	OUTCOME_REFUSED,
	OUTCOME_BUSY
};

void options_parse(struct options *, int argc, char *argv[]);
int client_run(const struct options *);

void loop_block_signals(void);
int loop_prepare(struct handoff *);
void loop_run(struct handoff *);

void swap_start(struct handoff *);
bool swap_is_idle(const struct handoff *);
void swap_request(struct handoff *, const char *file);
void swap_step(struct handoff *);
void swap_close(struct handoff *);
msec_t swap_deadline(const struct handoff *);
const char *swap_phase(const struct handoff *);

void program_init(struct handoff *);

/* Returns 0, or the status that says why it cannot be run. */
int program_resolve(const struct program *, struct release *,
    char why[REASON_SIZE]);
struct program program_again(const struct release *);
bool program_lock_is_free(const struct program *, const char *lock);
bool program_allowed(const struct options *, const char *file,
    char real[PATH_MAX], char why[REASON_SIZE]);

struct generation *spawn_generation(struct handoff *);
pid_t spawn_probe(struct handoff *);

void generation_retire(struct generation *, msec_t after);
bool generation_find_job(struct generation *);
bool generation_command(struct generation *, struct proc *);
bool generation_is_alive(struct generation *);
bool generation_is_wrapper(struct generation *);
void generation_describe_end(const struct generation *, char *text,
    size_t size);
void generation_free(struct generation *);
void generations_reap(struct handoff *);

/* Signals and frees what is due.  Returns when more will be. */
msec_t generations_tick(struct handoff *);

void ready_read(struct generation *);
bool ready_check(struct handoff *);
void ready_probe_ended(struct handoff *, int status);
void ready_cancel(const struct handoff *);
void ready_explain(struct handoff *, char *text, size_t size);

enum sighting { SIGHTING_NONE, SIGHTING_ACCEPTS, SIGHTING_BLIND };

enum sighting watch_generation(struct generation *, const struct slots *);

int notify_open(char name[ADDRESS_SIZE]);
void notify_read(struct generation *);
bool notify_says_ready(const char *message);
void notify_manager(void);

void coop_expect(struct generation *, enum word);
void coop_say(struct generation *, const char *word, enum word answer);
void coop_read(struct generation *);
enum word coop_parse(const char *line);
msec_t coop_deadline(const struct generation *);
bool coop_is_lost(const struct generation *);
bool coop_overdue(const struct generation *, msec_t deadline, char *why,
    size_t size);

void reader_fill(struct reader *);
void reader_close(struct reader *);
enum line reader_next(struct reader *, char line[REQUEST_MAX]);

int control_open(struct handoff *);
void control_close(struct control *);
size_t control_poll(const struct control *, struct pollfd *, msec_t *deadline);
void control_serve(struct handoff *, const struct pollfd *);
enum query control_parse(const char *line, const char **file);

void reply_phase(const struct handoff *);
void reply_outcome(const struct handoff *, int fd, enum outcome,
    const char *reason);
void reply_query(const struct handoff *, int fd);

int pidlock_create(struct handoff *);
void pidlock_delete(const struct handoff *);

void held_poll(const struct handoff *, struct pollfd *);
void held_repair(struct handoff *, const struct pollfd *);
void held_report(struct handoff *);
