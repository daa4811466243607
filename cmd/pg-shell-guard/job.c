/* The life of a job: one poll loop, and every change of state. */
#include <sys/param.h>
#include <sys/signalfd.h>

#include <poll.h>
#include <unistd.h>

#include "base/array.h"
#include "base/msg.h"
#include "guard.h"
#include "proc/handle.h"

/* How often to ask whether a leftover still drains a pipe. */
#define DRAIN_POLL ((msec_t)100)

struct events {
	bool term, owner_gone, hung_up, requested;
	struct request request;
	struct signalfd_siginfo signals[8];
	size_t count;
};

void
job_publish(struct guard *guard)
{
	guard->record.stopped = stop_count(&guard->stop);
	guard->record.killed = guard->stop.killed;

	record_write(guard->record_fd, &guard->record);
}

static void
state_enter(struct guard *guard, enum state state)
{
	guard->state = state;
	guard->record.state =
	    state == STATE_LINGERING ? RECORD_LINGERING : RECORD_STOPPING;
	job_publish(guard);
}

static void
rest_stop(struct guard *guard)
{
	state_enter(guard, STATE_STOPPING);
	if (guard->command == 0 && guard->command_status != -1)
		leftovers_note(guard);
	stop_signal(&guard->stop, 0);
	leftovers_tell(guard);
}

/* The first cause stands.  A later one can only bring KILL closer. */
static void
job_stop(struct guard *guard, enum cause cause, int signo, msec_t grace)
{
	stop_begin(&guard->stop, signo, grace);
	if (guard->state > STATE_LINGERING)
		return;
	guard->cause = cause;
	guard->leaked = guard->state == STATE_LINGERING;
	guard->timeout_at = NEVER;
	if (guard->opt.leader_first && guard->command != 0) {
		state_enter(guard, STATE_LEADER);
		stop_signal(&guard->stop, guard->command);
	} else
		rest_stop(guard);
}

static void
job_end(struct guard *guard, enum cause cause)
{
	job_stop(guard, cause, guard->opt.signal, guard->opt.grace);
}

static void
owner_mourn(struct guard *guard, bool by_fd)
{
	bool news = guard->state <= STATE_LINGERING && !guard->opt.quiet;

	job_end(guard, CAUSE_OWNER);
	owner_close(&guard->owner);
	relay_to_front(guard, SIGCONT); /* nobody else is left to wake it */
	if (news && by_fd)
		msg_log("the owner has hung up; stopping the job");
	else if (news)
		msg_log(
		    "the owner, process %d, has ended; stopping the job (to outlive it, use -o none)",
		    guard->record.owner);
}

static void
linger_step(struct guard *guard)
{
	if (guard->state == STATE_RUNNING) {
		guard->linger_until = clock_after(guard->opt.linger);
		guard->drain_until = clock_after(guard->opt.drain);
		state_enter(guard, STATE_LINGERING);
	}
	if (!clock_passed(guard->linger_until))
		return;
	if (!clock_passed(guard->drain_until) && leftovers_draining(guard))
		guard->linger_until = clock_after(DRAIN_POLL);
	else
		job_end(guard, CAUSE_EXIT);
}

static void
job_step(struct guard *guard, const struct events *events)
{
	if (guard->cause != CAUSE_KEEPER_KILLED &&
	    getppid() != guard->record.front)
		job_stop(guard, CAUSE_GUARD_KILLED, SIGKILL, 0);
	if (guard->command == 0 && guard->state <= STATE_LINGERING)
		linger_step(guard);
	if (events->requested)
		job_stop(guard, CAUSE_DESTROY, events->request.signal,
		    events->request.grace);
	if (events->term && guard->state <= STATE_LINGERING)
		job_end(guard, CAUSE_SIGNAL);
	if (events->owner_gone || events->hung_up)
		owner_mourn(guard, events->hung_up);
	if (clock_passed(guard->timeout_at)) {
		job_end(guard, CAUSE_TIMEOUT);
		if (!guard->opt.quiet)
			msg_log("the time is up; stopping the job");
	}
	if (guard->state == STATE_LEADER && guard->command == 0)
		rest_stop(guard);
	brood_kill(guard);
	if (guard->brood.hosting) /* a guest reads the counts */
		job_publish(guard);
}

static void
request_take(struct guard *guard, struct events *events,
    const struct signalfd_siginfo *info)
{
	struct request request = request_unpack(info->ssi_int);

	if (request.signal == 0)
		brood_admit(guard, (pid_t)info->ssi_pid);
	else if (!events->requested || request.grace < events->request.grace) {
		events->requested = true;
		events->request = request;
	}
}

/* An outer guard sends one with its TERM, and our own ladder has another. */
static bool
is_ladders_cont(const struct guard *guard, const struct events *events,
    const struct signalfd_siginfo *info)
{
	return info->ssi_signo == SIGCONT && guard->record.suspended == 0 &&
	    (events->term || guard->state > STATE_LINGERING);
}

static void
signals_take(struct guard *guard, struct events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct signalfd_siginfo *info = &events->signals[i];

		if (info->ssi_signo == SIGTERM)
			events->term = true;
		else if (info->ssi_signo == SIGCHLD ||
		    is_ladders_cont(guard, events, info))
			continue;
		else if ((pid_t)info->ssi_pid == guard->record.front)
			relay_to_command(guard, info);
		else if (info->ssi_signo == REQUEST_SIGNAL &&
		    info->ssi_code == SI_QUEUE)
			request_take(guard, events, info);
	}
}

static msec_t
next_deadline(const struct guard *guard)
{
	msec_t deadline = guard->timeout_at;

	if (guard->stop.phase >= STOP_KILL)
		return stop_next(&guard->stop);
	if (guard->state == STATE_LINGERING)
		deadline = MIN(deadline, guard->linger_until);
	if (guard->stop.phase == STOP_GRACE)
		deadline = stop_next(&guard->stop);
	if (owner_polled(&guard->owner))
		deadline = MIN(deadline, clock_after(HANDLE_POLL));
	return deadline;
}

static void
events_wait(struct guard *guard, struct events *events, msec_t deadline)
{
	struct owner *owner = &guard->owner;
	struct pollfd fds[] = { { guard->signal_fd, POLLIN, 0 },
		{ owner->pidfd, POLLIN, 0 }, { owner->fd, POLLRDHUP, 0 } };

	*events = (struct events){ 0 };
	if (poll(fds, LENGTH(fds), clock_timeout(deadline)) > 0) {
		ssize_t length = read(guard->signal_fd, events->signals,
		    sizeof(events->signals));

		events->count = length > 0 ?
		    (size_t)length / sizeof(events->signals[0]) :
		    0;
		events->owner_gone = fds[1].revents != 0;
		events->hung_up = fds[2].revents != 0;
	}
	if (owner_polled(owner) && proc_refresh(&owner->proc) == -1)
		events->owner_gone = true;
}

void
job_supervise(struct guard *guard)
{
	struct events events;

	guard->stop.tree.reaper = proc_self();
	guard->timeout_at = clock_after(guard->opt.timeout);
	if (guard->cause == CAUSE_KEEPER_KILLED)
		job_stop(guard, CAUSE_KEEPER_KILLED, SIGKILL, 0);
	while (guard->stop.phase != STOP_FAILED) {
		events_wait(guard, &events, next_deadline(guard));
		if (brood_reap(guard)) {
			guard->state = STATE_DONE;
			break;
		}
		/* Reaping has told us whether the command is stopped. */
		signals_take(guard, &events);
		job_step(guard, &events);
	}
	outcome_conclude(guard);
}

/* Survivors may end, or leave orphans, at any time. */
void
job_outwait(struct guard *guard)
{
	struct events events;

	owner_close(&guard->owner);
	while (!brood_reap(guard)) {
		guard->stop.next_round = guard->stop.next_sweep = 0;
		brood_kill(guard);
		events_wait(guard, &events, NEVER);
	}
	guard->record.state = RECORD_EMPTY;
	job_publish(guard);
}
