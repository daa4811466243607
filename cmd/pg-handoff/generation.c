/* A generation once it has started: finding, stopping and reaping it. */
#include <sys/param.h>
#include <sys/wait.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/sig.h"
#include "handoff.h"
#include "job/abandoned.h"
#include "job/stop.h"
#include "proc/handle.h"

bool
generation_find_job(struct generation *generation)
{
	struct proc front;

	if (generation->job.record.command == 0 && !generation->ended &&
	    proc_read(generation->pid, &front) == 0 &&
	    !job_of_guard(&front, &generation->job))
		generation->job = (struct job){ 0 };
	return generation->job.record.command != 0;
}

/* Unreaped or not, the command is the keeper's child for as long as it runs. */
bool
generation_command(struct generation *generation, struct proc *command)
{
	return !generation->ended && generation_find_job(generation) &&
	    proc_read(generation->job.record.command, command) == 0 &&
	    (command->ppid == generation->job.keeper.pid ||
		command->state == PROC_UNKNOWN);
}

bool
generation_is_alive(struct generation *generation)
{
	struct proc command;

	return generation_command(generation, &command);
}

bool
generation_is_wrapper(struct generation *generation)
{
	struct pids children = { 0 };
	struct proc command;

	if (generation_command(generation, &command) &&
	    proc_is_shell(command.pid))
		table_children_now(&command, &children);
	free(children.at);
	return children.count > 0;
}

void
generation_describe_end(const struct generation *generation, char *text,
    size_t size)
{
	const int status = generation->status;
	char name[SIG_NAME_SIZE];

	if (!generation->ended)
		snprintf(text, size,
		    "generation %u failed, and cannot be killed",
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
generation_retire(struct generation *generation, msec_t after)
{
	if (!generation->stopping)
		generation->stop_at =
		    MIN(generation->stop_at, clock_after(after));
	fd_close(generation->notify_fd);
	generation->notify_fd = -1;
}

void
generation_free(struct generation *generation)
{
	fd_close(generation->notify_fd);
	reader_close(&generation->channel);
	free(generation);
}

/* The front is our unreaped child.  Either guard process may be stopped. */
static void
guard_signal(struct generation *generation, int signo)
{
	generation_find_job(generation);
	if (!generation->ended) {
		kill(generation->pid, signo);
		kill(generation->pid, SIGCONT);
	}
	if (generation->job.keeper.pid != 0)
		handle_send(&generation->job.keeper, SIGCONT, NULL);
}

/*
 * After its front, what is left of a generation is ours, and in its session:
 * a keeper that is emptying the job, or members that have lost both guards.
 */
static bool
orphans_remain(const struct generation *generation, const struct pids *children)
{
	bool remain = false;

	ARRAY_FOREACH(pid, children) {
		struct proc orphan;

		if (getsid(*pid) != generation->pid)
			continue;
		remain = true;
		if (proc_read(*pid, &orphan) == 0 &&
		    orphan.state != PROC_UNKNOWN)
			kill(*pid,
			    keeper_id(&orphan) != NULL ? SIGCONT : SIGKILL);
	}
	return remain;
}

static int
escapees_kill(const struct job *job, struct tree *members, void *id)
{
	bool remain = false;

	ARRAY_FOREACH(member, members)
		remain |= strcmp(job->record.id, id) == 0 &&
		    handle_send(&member->proc, SIGKILL, NULL) == 0;
	tree_free(members);
	return remain ? -1 : 0;
}

/* If both guard processes were killed, some may have left the session. */
static bool
escapees_remain(struct generation *generation)
{
	return generation->status == SIGKILL && generation->job.known &&
	    abandoned_each(&(struct jobs){ 0 }, escapees_kill,
		generation->job.record.id) == -1;
}

static void
ends_confirm(struct handoff *h)
{
	const struct proc self = proc_self();
	struct pids children = { 0 };
	struct generation *generation;
	const bool listed = table_children_now(&self, &children) == 0;

	h->confirm_at = listed ? NEVER : clock_after(HANDLE_POLL);
	TAILQ_FOREACH(generation, &h->generations, link) {
		if (!listed || !generation->ended || generation->gone ||
		    orphans_remain(generation, &children))
			continue;
		generation->gone = !escapees_remain(generation);
		if (generation->gone)
			held_report(h);
		else
			h->confirm_at = clock_after(HANDLE_POLL);
	}
	free(children.at);
}

void
generations_reap(struct handoff *h)
{
	struct generation *generation;
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0 ||
	    (pid == -1 && errno != ECHILD)) {
		if (pid == h->probe)
			ready_probe_ended(h, status);
		TAILQ_FOREACH(generation, &h->generations, link)
			if (generation->pid == pid && !generation->ended) {
				generation->ended = true;
				generation->status = status;
			}
	}
	ends_confirm(h);
}

msec_t
generations_tick(struct handoff *h)
{
	struct generation *generation, *later;
	msec_t next = h->confirm_at;

	TAILQ_FOREACH_SAFE(generation, &h->generations, link, later) {
		if (generation->gone && generation != h->incumbent &&
		    generation != h->successor && generation != h->last) {
			TAILQ_REMOVE(&h->generations, generation, link);
			generation_free(generation);
			continue;
		}
		if (clock_passed(generation->stop_at)) {
			guard_signal(generation, SIGTERM);
			generation->stopping = true;
			generation->stop_at = NEVER;
			generation->kill_at = h->opt.grace == NEVER ?
			    NEVER :
			    clock_after(h->opt.grace + STOP_REACTION);
		} else if (clock_passed(generation->kill_at)) {
			guard_signal(generation, SIGKILL);
			generation->kill_at = NEVER;
		}
		next = MIN(next, MIN(generation->stop_at, generation->kill_at));
	}
	return next;
}
