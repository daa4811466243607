#include <sys/param.h>
#include <sys/wait.h>

#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/msg.h"
#include "children.h"
#include "close_fds.h"
#include "events.h"
#include "job.h"
#include "relay.h"

/*
 * One Ctrl-C can both reach us and make our caller stop the job.  Only one that
 * comes this much later means that the user is tired of waiting.
 */
static constexpr msec_t HURRY_DELAY = 500;

#define OUTLIVE_HINT " (to outlive it, use -o none)"

static void running_step(struct job *), lingering_step(struct job *),
    clearing_step(struct job *), leader_step(struct job *);

static const struct {
	enum record_state shown;
	void (*step)(struct job *); /* after every wake-up; or null */
} states[] = {
	[STATE_RUNNING] = { RECORD_RUNNING, running_step },
	[STATE_LINGERING] = { RECORD_LINGERING, lingering_step },
	[STATE_CLEARING] = { RECORD_LINGERING, clearing_step },
	[STATE_LEADER] = { RECORD_STOPPING, leader_step },
	[STATE_STOPPING] = { RECORD_STOPPING, nullptr },
	[STATE_EMPTY] = { RECORD_EMPTY, nullptr },
	[STATE_FAILED] = { RECORD_FAILED, nullptr },
};

int
job_publish(struct job *job)
{
	job->record.state = states[job->state].shown;
	job->record.stopped = stop_count(&job->stop);
	job->record.killed = job->stop.killed;
	return record_write(job->record_fd, &job->record);
}

void
job_let_go(const struct job *job)
{
	const int own[] = { STDERR_FILENO, job->record_fd, job->signal_fd,
		job->report.fd, job->report.status_fd, job->owner.fd,
		job->wire.ends[0], job->wire.ends[1] };
	int keep[LENGTH(own) + OWNERS_MAX];

	memcpy(keep, own, sizeof(own));
	for (size_t i = 0; i < job->owner.count; i++)
		keep[LENGTH(own) + i] = job->owner.at[i].pidfd;
	close_all_except(keep, LENGTH(own) + job->owner.count);
	if (!report_is_relative(&job->report))
		(void)!chdir("/");
}

static void
state_enter(struct job *job, enum state state)
{
	job->state = state;
	job_publish(job);
}

static bool
is_stopping(const struct job *job)
{
	return job->state >= STATE_LEADER;
}

/* After kill %1, those in the front's group have had their TERM. */
static void
group_mark_signalled(struct job *job)
{
	const pid_t group = getpgid(job->record.front);

	stop_trace(&job->stop);
	ARRAY_FOREACH(member, &job->stop.tree)
		if (member->proc.pgid == group && !member->signalled) {
			member->signalled = true;
			job->stop.signalled++;
		}
}

/* All that is left is to be stopped: a leak, unless we ended the command. */
static void
leftovers_doom(struct job *job, bool leak)
{
	leftovers_give_up(&job->leftovers, &job->stop.tree);
	outcome_left(&job->outcome, &job->stop.tree, leak,
	    job->leftovers.cut_short);
}

/* Stops the whole job.  The first cause stands; a later one can only hurry. */
static void
job_stop(struct job *job, enum cause cause, struct request how, bool group_term)
{
	stop_begin(&job->stop, how.signal, how.grace);
	if (is_stopping(job))
		return;
	job->outcome.cause = cause;
	job->hurry_from = clock_after(cause == CAUSE_TIMEOUT ? 0 : HURRY_DELAY);
	if (!job->command_alive && cause != CAUSE_KEEPER_KILLED)
		leftovers_doom(job, !group_term);
	if (group_term && job->stop.delivery.signal == SIGTERM)
		group_mark_signalled(job);

	const bool leader = job->opt->leader_first && job->command_alive;

	state_enter(job, leader ? STATE_LEADER : STATE_STOPPING);
	stop_signal(&job->stop, leader ? job->record.command : 0);
	relay_to_front(&job->record, SIGCONT); /* in case it is suspended */
}

static struct request
usual_way(const struct job *job)
{
	return (struct request){ job->opt->signal, job->opt->grace };
}

static void
running_step(struct job *job)
{
	if (!job->command_alive) {
		leftovers_begin(&job->leftovers, job->timeout_at,
		    WIFEXITED(job->outcome.command_status));
		state_enter(job, STATE_LINGERING);
	} else if (clock_passed(job->timeout_at)) {
		stop_trace(&job->stop);
		outcome_timed_out(&job->outcome, &job->stop.tree);
		job_stop(job, CAUSE_TIMEOUT, usual_way(job), false);
	}
}

static bool
front_is_suspended(const struct job *job)
{
	struct proc front;

	return proc_read(job->record.front, &front) == 0 && front.state == 'T';
}

/* Stops the leftovers that the last look has left in the tree. */
static void
leftovers_clear(struct job *job)
{
	outcome_left(&job->outcome, &job->stop.tree, true,
	    job->leftovers.cut_short);
	stop_begin(&job->stop, job->opt->signal, job->opt->grace);
	job->hurry_from = clock_after(HURRY_DELAY);
	state_enter(job,
	    job->leftovers.kept.count > 0 ? STATE_CLEARING : STATE_STOPPING);
	stop_signal(&job->stop, 0);
}

static void
lingering_step(struct job *job)
{
	struct leftovers *left = &job->leftovers;
	const bool readers_turn = left->readers_turn;

	if (!clock_passed(left->next_look))
		return;
	if (!clock_passed(job->timeout_at) && front_is_suspended(job))
		leftovers_pause(left);
	else if (leftovers_look(left, &job->stop.tree))
		leftovers_clear(job);
	else if (readers_turn && left->readers.count > 0)
		outcome_waiting_for(&job->outcome, &left->readers);
}

static void
clearing_step(struct job *job)
{
	struct stop *stop = &job->stop;

	tree_trace(&job->leftovers.kept);
	if (!children_all_in(&job->leftovers.kept))
		return;
	*stop = (struct stop){ .tree = stop->tree,
		.signalled = stop->signalled,
		.killed = stop->killed };
	leftovers_resume(&job->leftovers);
	state_enter(job, STATE_LINGERING);
}

static void
leader_step(struct job *job)
{
	if (job->command_alive)
		return;
	if (job->outcome.cause != CAUSE_KEEPER_KILLED)
		leftovers_doom(job, false);
	state_enter(job, STATE_STOPPING);
	stop_signal(&job->stop, 0);
}

/* The command has stopped by this signal; or with 0, has gone on or ended. */
static void
suspension_share(struct job *job, int signo)
{
	/* A second stop is news too: wait(2) may never show the run between. */
	if (signo == 0 && job->record.suspended == 0)
		return;
	job->record.suspended = signo;
	job_publish(job);
	relay_to_front(&job->record, signo != 0 ? SIGCHLD : SIGCONT);
}

/* Reaps what has ended.  Returns true if no member is left. */
static bool
members_reap(struct job *job)
{
	int status;
	pid_t pid;

	while ((pid = children_wait(&status)) > 0) {
		const bool ended = WIFEXITED(status) || WIFSIGNALED(status);

		if (ended)
			stop_reaped(&job->stop, status);
		if (!job->command_alive || pid != job->record.command)
			continue;
		if (ended) {
			job->command_alive = false;
			job->outcome.command_status = status;
		}
		suspension_share(job,
		    WIFSTOPPED(status) ? WSTOPSIG(status) : 0);
	}

	const struct tree *let_go =
	    job->outsiders.count > 0 ? &job->outsiders : &job->leftovers.spared;

	return pid == -1 || (let_go->count > 0 && children_all_in(let_go));
}

/* The owner with this pid has ended; or with 0, its descriptor has hung up. */
static void
owner_lost(struct job *job, pid_t pid)
{
	const bool news = !is_stopping(job) && !job->opt->quiet;

	if (news && pid == 0)
		msg_log("the owner has hung up; stopping the job");
	else if (news)
		msg_log(
		    "the owner, process %d, has ended; stopping the job" OUTLIVE_HINT,
		    pid);
	job_stop(job, CAUSE_OWNER, usual_way(job), false);
	owner_close(&job->owner);
	/* If it is suspended, nobody else is left to wake it. */
	relay_to_front(&job->record, SIGCONT);
}

static void
events_apply(struct job *job, const struct events *events)
{
	const struct request at_once = { SIGKILL, 0 };

	for (size_t i = 0; i < events->guests.count; i++)
		guests_admit(&job->guests, &job->stop, events->guests.at[i]);
	if (getpid() != job->record.front && getppid() != job->record.front)
		job_stop(job, CAUSE_GUARD_KILLED, at_once, false);
	if (events->request.signal != 0)
		job_stop(job, CAUSE_DESTROY, events->request, false);
	if (events->stop && !is_stopping(job))
		job_stop(job, CAUSE_SIGNAL, usual_way(job), events->group_term);
	if (events->hurry && is_stopping(job) && clock_passed(job->hurry_from))
		stop_begin(&job->stop, SIGKILL, 0);
	if (events->dead_owner != 0 || events->hung_up)
		owner_lost(job, events->dead_owner);
	for (size_t i = 0; job->command_alive && i < events->others.count; i++)
		relay_to_command(&job->record, &events->others.at[i]);
}

/* Takes the stop ladder a step further. */
static void
ladder_step(struct job *job)
{
	struct stop *stop = &job->stop;

	if (stop->phase == STOP_GRACE && clock_passed(stop->deadline)) {
		stop_trace(stop);
		outcome_grace_ran_out(&job->outcome, &stop->tree);
	}
	/*
	 * The tripwire kills the command's whole group at once.  The ladder
	 * would need a round for each generation of processes.
	 */
	if (job->outcome.cause == CAUSE_GUARD_KILLED && !job->guests.present)
		tripwire_fire(&job->wire);
	guests_step(&job->guests, stop);
	stop_step(stop);
	if (job->guests.present) /* they read the counts */
		job_publish(job);
}

static msec_t
next_deadline(const struct job *job)
{
	if (job->state == STATE_RUNNING)
		return job->timeout_at;
	if (job->state == STATE_LINGERING)
		return job->leftovers.next_look;
	return stop_next(&job->stop);
}

/* Sleeps, and does what is due.  Returns false once the job is over. */
static bool
job_turn(struct job *job)
{
	struct events events;

	events_wait(&events, job->signal_fd, &job->owner, job->record.front,
	    next_deadline(job));
	/* First, for it also tells us whether the command is suspended. */
	if (members_reap(job))
		return false;
	events_apply(job, &events);
	if (states[job->state].step != nullptr)
		states[job->state].step(job);
	ladder_step(job);
	/* Nothing will wake us if all that is left is spared, or dead. */
	if ((job->leftovers.spared.count > 0 || job->stop.only_zombies) &&
	    members_reap(job))
		return false;
	return job->stop.phase != STOP_FAILED && !job->stop.only_zombies;
}

static void
job_conclude(struct job *job)
{
	struct outcome *outcome = &job->outcome;

	outcome->has_survivors = job->stop.phase == STOP_FAILED;
	if (job->command_alive && job->stop.only_zombies)
		outcome->command_status = SIGKILL;
	if (job->leftovers.spared.count > 0) {
		tripwire_aim(&job->wire, 0);
		tripwire_aim(&job->later_wire, 0);
		tree_prune(&job->leftovers.spared);
		outcome_spared(outcome, &job->leftovers.spared);
	}
	job->record.status = outcome_conclude(outcome, &job->stop);
	report_end(&job->report, &job->record, outcome, &job->stop);
	state_enter(job, outcome->has_survivors ? STATE_FAILED : STATE_EMPTY);
}

void
job_supervise(struct job *job)
{
	job->stop.tree.reaper = proc_self();
	job->timeout_at = clock_after(job->opt->timeout);
	if (!owner_climb(&job->owner)) {
		if (!job->opt->quiet)
			msg_log(
			    "the caller has already ended; stopping the job" OUTLIVE_HINT);
		job_stop(job, CAUSE_OWNER, usual_way(job), false);
	}
	while (job_turn(job))
		continue;
	job_conclude(job);
}

void
job_take_over(struct job *job)
{
	job->signal_fd = events_open();
	job->command_alive = job->record.state != RECORD_LINGERING;
	if (job->outsiders.count > 0)
		job->stop.tree.outsiders = &job->outsiders;
	job_stop(job, CAUSE_KEEPER_KILLED, (struct request){ SIGKILL, 0 },
	    false);
	job_supervise(job);
}

/* Survivors may end, or leave orphans, at any time. */
void
job_outwait(struct job *job)
{
	struct events events;

	owner_close(&job->owner);
	while (!members_reap(job)) {
		job->stop.next_round = job->stop.next_sweep = 0;
		stop_step(&job->stop);
		events_wait(&events, job->signal_fd, &job->owner,
		    job->record.front, NEVER);
	}
	state_enter(job, STATE_EMPTY);
}
