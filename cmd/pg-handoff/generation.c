#include <sys/param.h>
#include <sys/wait.h>

#include <bsd/string.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/cli.h"
#include "base/fd.h"
#include "base/sig.h"
#include "field.h"
#include "generation.h"
#include "job/abandoned.h"
#include "proc/handle.h"

struct generation *
generation_new(void)
{
	struct generation *new = calloc(1, sizeof(*new));

	if (new == nullptr)
		return nullptr;
	new->started = clock_now();
	new->signal_at = new->kill_at = new->binder.open_until = NEVER;
	new->news.fd = new->notify.fd = new->channel.reader.fd = -1;
	new->pidfd = new->binder.trap = new->binder.joining = -1;
	return new;
}

static void
descriptors_close(struct generation *generation)
{
	reader_close(&generation->news);
	reader_close(&generation->channel.reader);
	notify_close(&generation->notify);
	binder_close(&generation->binder);
}

void
generation_free(struct generation *generation)
{
	descriptors_close(generation);
	fd_close(generation->pidfd);
	drain_free(&generation->drain);
	tree_free(&generation->remains.tree);
	free(generation);
}

bool
generation_has_started(const struct generation *generation)
{
	return generation->id[0] != '\0';
}

bool
generation_is_alive(struct generation *generation)
{
	return generation->stage < STAGE_ENDED &&
	    generation->command.pid != 0 &&
	    proc_refresh(&generation->command) == 0;
}

bool
generation_is_wrapper(struct generation *generation)
{
	struct pids children = {};

	if (generation_is_alive(generation) &&
	    proc_is_shell(generation->command.pid))
		table_children_now(&generation->command, &children);
	free(children.at);
	return children.count > 0;
}

void
generation_describe_end(const struct generation *generation, char *text,
    size_t size)
{
	const int status = generation->status;
	char name[SIG_NAME_SIZE];

	if (generation->stage < STAGE_ENDED)
		snprintf(text, size,
		    "generation %u ended, and has left processes",
		    generation->number);
	else if (WIFSIGNALED(status))
		snprintf(text, size, "generation %u was killed by %s",
		    generation->number, sig_name(WTERMSIG(status), name));
	else if (WEXITSTATUS(status) == EXIT_LEAK)
		snprintf(text, size,
		    "generation %u exited and left a daemon; the server must stay in the foreground",
		    generation->number);
	else
		snprintf(text, size, "generation %u exited with status %d",
		    generation->number, WEXITSTATUS(status));
}

void
generation_stop(struct generation *generation, msec_t after)
{
	generation->signal_at = MIN(generation->signal_at, clock_after(after));
}

void
generation_drop(struct generation **generation, msec_t after)
{
	if (*generation == nullptr)
		return;
	generation_stop(*generation, after);
	(*generation)->dropped = true;
	*generation = nullptr;
}

/* A pid that has another parent by now has been recycled. */
static void
child_read(const char *number, pid_t parent, struct proc *proc)
{
	if (atoi(number) <= 0 || proc_read(atoi(number), proc) == -1 ||
	    (proc->state != PROC_UNKNOWN && proc->ppid != parent &&
		proc->ppid != getpid()))
		proc->pid = 0;
}

static void
news_read(struct generation *generation)
{
	char line[LINE_SIZE];

	reader_fill(&generation->news);
	for (enum line result;
	    (result = reader_next(&generation->news, line)) != LINE_NONE;) {
		const char *command =
		    result == LINE_WHOLE ? field_find(line, "command") : "";

		if (generation_has_started(generation) || command[0] == '\0') {
			generation->reported = true;
			continue;
		}
		const char *id = field_find(line, "id");

		strlcpy(generation->id, id + (id[0] == '"'),
		    sizeof(generation->id));
		child_read(field_find(line, "keeper"), generation->guard.pid,
		    &generation->keeper);
		child_read(command, generation->keeper.pid,
		    &generation->command);
		if (generation->number != 0)
			generation->pidfd = handle_pin(generation->command.pid);
	}
}

/* The guard ends only after the leftovers, and users must not wait for that. */
static void
command_watch(struct generation *generation)
{
	if (events_now(generation->pidfd, POLLIN) != 0) {
		close(generation->pidfd);
		generation->pidfd = -1;
		generation->died = true;
	}
	generation->died |= generation->stage >= STAGE_ENDED;
}

/* The guard is our unreaped child.  It, or its keeper, may be stopped. */
static void
guard_signal(struct generation *generation, int signo)
{
	kill(generation->guard.pid, signo);
	kill(generation->guard.pid, SIGCONT);
	if (generation->keeper.pid != 0)
		handle_send(&generation->keeper, SIGCONT, nullptr);
}

static int
remains_take(const struct job *job, struct tree *members, void *context)
{
	struct generation *generation = context;
	const int result = strcmp(job->record.id, generation->id) == 0 ?
	    tree_merge(&generation->remains.tree, members) :
	    0;

	tree_free(members);
	return result;
}

/*
 * The keeper of a killed guard empties the job itself.  If it was killed too,
 * what is left is in the guard's session, or has the job's id.
 */
static bool
remains_are_gone(struct generation *generation)
{
	struct stop *stop = &generation->remains;

	if (generation->keeper.pid != 0 &&
	    (handle_send(&generation->keeper, SIGCONT, nullptr) == 0 ||
		errno != ESRCH))
		return false;
	news_read(generation);
	if (generation->reported || !WIFSIGNALED(generation->status))
		return true;
	tree_prune(&stop->tree);
	if (stop->tree.count == 0 &&
	    (tree_add_set(&stop->tree, 0, generation->guard.pid) == -1 ||
		abandoned_each(&(struct jobs){}, remains_take, generation) ==
		    -1))
		return false;
	if (stop->tree.count == 0)
		return true;
	stop_begin(stop, SIGKILL, 0);
	stop_step(stop);
	return false;
}

static void
children_reap(struct generations *generations)
{
	struct generation *generation;
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0 ||
	    (pid == -1 && errno != ECHILD))
		TAILQ_FOREACH(generation, generations, link)
			if (generation->guard.pid == pid &&
			    generation->stage < STAGE_ENDED) {
				generation->stage = STAGE_ENDED;
				generation->status = status;
			}
}

static void
stage_step(struct generation *generation, struct lanes *lanes)
{
	if (generation->stage == STAGE_RUNNING &&
	    clock_passed(generation->signal_at) &&
	    drain_is_over(&generation->drain, lanes, generation->number)) {
		guard_signal(generation, SIGTERM);
		generation->stage = STAGE_SIGNALLED;
		generation->kill_at = clock_after(generation->grace);
	} else if (generation->stage == STAGE_SIGNALLED &&
	    clock_passed(generation->kill_at)) {
		guard_signal(generation, SIGKILL);
		generation->kill_at = NEVER;
	} else if (generation->stage == STAGE_ENDED &&
	    remains_are_gone(generation)) {
		generation->stage = STAGE_GONE;
		descriptors_close(generation);
		if (generation->number != 0)
			lanes_release(lanes, generation->number);
	}
}

void
generations_step(struct generations *generations, struct lanes *lanes)
{
	struct generation *generation, *later;

	children_reap(generations);
	TAILQ_FOREACH_SAFE(generation, generations, link, later) {
		news_read(generation);
		command_watch(generation);
		channel_read(&generation->channel);
		binder_step(&generation->binder, lanes);
		stage_step(generation, lanes);
		if (generation->stage == STAGE_GONE && generation->dropped) {
			TAILQ_REMOVE(generations, generation, link);
			generation_free(generation);
		}
	}
}

/* A keeper that outlives its guard becomes our child, so its end wakes us. */
void
generations_wait(const struct generations *generations, struct waits *waits)
{
	const struct generation *each;

	TAILQ_FOREACH(each, generations, link) {
		waits_add(waits, each->news.fd, POLLIN);
		waits_add(waits, each->pidfd, POLLIN);
		waits_add(waits, each->channel.reader.fd, POLLIN);
		waits_add(waits, each->notify.fd, POLLIN);
		binder_wait(&each->binder, waits);
		if (each->stage == STAGE_RUNNING)
			waits_until(waits,
			    MAX(each->signal_at, each->drain.look_at));
		else if (each->stage == STAGE_SIGNALLED)
			waits_until(waits, each->kill_at);
		else if (each->stage == STAGE_ENDED)
			waits_until(waits,
			    clock_after(each->remains.phase == STOP_KILL ?
				    HANDLE_POLL :
				    SECOND));
		else if (each->dropped)
			waits_until(waits, 0);
	}
}

bool
generations_are_signalled(const struct generations *generations)
{
	const struct generation *each;

	TAILQ_FOREACH(each, generations, link)
		if (each->stage == STAGE_RUNNING)
			return false;
	return true;
}

bool
generations_are_settled(const struct generations *generations)
{
	const struct generation *each;

	TAILQ_FOREACH(each, generations, link)
		if (binder_is_joining(&each->binder) ||
		    (each->stage < STAGE_ENDED &&
			!generation_has_started(each)))
			return false;
	return true;
}

int
generations_count(const struct generations *generations,
    const struct generation *one, const struct generation *other, bool probes)
{
	const struct generation *each;
	int count = 0;

	TAILQ_FOREACH(each, generations, link)
		count += each != one && each != other &&
		    each->stage != STAGE_GONE && (probes || each->number != 0);
	return count;
}
