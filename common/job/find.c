#include <bsd/string.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fd.h"
#include "job/find.h"
#include "proc/parallel.h"

enum { CLIMB_TRIES = 5 };

/* The keeper's parent is the front, or whoever adopted it when that died. */
static bool
is_front(const struct job *job, const struct proc *parent)
{
	if (!job->known)
		return parent->pid != 1 && proc_user(parent->pid) == job->user;
	if (proc_user(parent->pid) != job->user)
		return false;
	if (job->record.keeper == job->keeper.pid)
		return parent->pid == job->record.front;
	return proc_inner_pid(parent->pid) == job->record.front;
}

bool
job_of_keeper(const struct proc *keeper, struct job *job)
{
	const char *id = keeper_id(keeper);
	const int fd = id != nullptr ? record_open(keeper->pid) : -1;
	struct proc parent;

	/* With no record, it has ended, or only has the name of a keeper. */
	if (id == nullptr || (fd == -1 && errno == ENOENT))
		return false;
	*job =
	    (struct job){ .keeper = *keeper, .user = proc_user(keeper->pid) };
	job->known = fd != -1 && record_read(fd, &job->record) == 0;
	fd_close(fd);
	strlcpy(job->record.id, id, sizeof(job->record.id));
	if (keeper->ppid != 0 && proc_read(keeper->ppid, &parent) == 0 &&
	    is_front(job, &parent))
		job->front = parent;
	job->foreign = job->record.keeper != keeper->pid;
	return true;
}

/* A keeper leads a group, and to ask that is far cheaper than a name. */
static struct answer
job_ask(pid_t pid)
{
	const pid_t group = getpgid(pid);
	char name[PROC_NAME_SIZE];
	struct proc keeper;
	struct job job;

	if ((group != pid && group != -1) ||
	    (proc_name(pid, name) == 0 &&
		strncmp(name, KEEPER_PREFIX, strlen(KEEPER_PREFIX)) != 0) ||
	    proc_read(pid, &keeper) == -1)
		return (struct answer){};
	/* One of our own that we cannot read may be the job that is wanted. */
	if (keeper.state == PROC_UNKNOWN && proc_user(pid) == geteuid())
		return (struct answer){ .error = EIO };
	return job_of_keeper(&keeper, &job) ? answer_copy(&job, sizeof(job)) :
					      (struct answer){};
}

static int
age_compare(const void *left, const void *right)
{
	const struct job *a = left, *b = right;

	return proc_compare(&a->keeper, &b->keeper);
}

void
jobs_sort(struct jobs *jobs)
{
	if (jobs->count > 0)
		qsort(jobs->at, jobs->count, sizeof(*jobs->at), age_compare);
}

int
jobs_list(struct jobs *jobs)
{
	jobs->at =
	    parallel_survey(job_ask, false, sizeof(*jobs->at), &jobs->count);
	jobs_sort(jobs);
	return jobs->at != nullptr ? 0 : -1;
}

/* When a parent ends under us, its child has a new one, so start again. */
bool
job_around(struct proc *proc, struct job *job)
{
	const pid_t start = proc->pid;

	for (int try = 0; try < CLIMB_TRIES; try++) {
		if (start == getpid())
			proc->ppid = getppid();
		else if (proc_read(start, proc) == -1)
			break;
		while (proc->ppid != 0 && proc_read(proc->ppid, proc) == 0) {
			if (job_of_keeper(proc, job))
				return true;
			if (proc->ppid == 0)
				return false;
		}
	}
	return false;
}

bool
job_of_guard(const struct proc *proc, struct table *table, struct job *job)
{
	struct pids children = {};
	bool found = job_of_keeper(proc, job);

	if (!found)
		table_children(table, proc, &children);
	for (size_t i = 0; !found && i < children.count; i++) {
		struct proc child;

		found = getpgid(children.at[i]) != proc->pgid &&
		    proc_read(children.at[i], &child) == 0 &&
		    job_of_keeper(&child, job) && job->front.pid == proc->pid;
	}
	free(children.at);
	return found;
}

const char *
job_name(const struct job *job)
{
	return job->record.name[0] != '\0' ? job->record.name : nullptr;
}
