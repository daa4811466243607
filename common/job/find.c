#include <bsd/string.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "job/find.h"
#include "proc/parallel.h"

/* The front is the keeper's parent, until it dies and another process adopts
 * it. */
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
	const int fd = id != NULL ? record_open(keeper->pid) : -1;
	struct proc parent;

	/* With no record, it has ended, or only has the name of a keeper. */
	if (id == NULL || (fd == -1 && errno == ENOENT))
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

static struct answer
job_ask(pid_t pid)
{
	char name[PROC_NAME_SIZE];
	struct proc keeper;
	struct job job;

	if ((proc_name(pid, name) == 0 &&
		strncmp(name, KEEPER_PREFIX, strlen(KEEPER_PREFIX)) != 0) ||
	    proc_read(pid, &keeper) == -1)
		return (struct answer){ 0 };
	/* One of our own that we cannot read may be the job that is wanted. */
	if (keeper.state == PROC_UNKNOWN && proc_user(pid) == geteuid())
		return (struct answer){ .error = EIO };
	return job_of_keeper(&keeper, &job) ? answer_copy(&job, sizeof(job)) :
					      (struct answer){ 0 };
}

static int
job_collect(const void *job, void *context)
{
	struct jobs *jobs = context;

	return ARRAY_PUSH(jobs, *(const struct job *)job);
}

static int
age_compare(const void *left, const void *right)
{
	const struct job *a = left, *b = right;

	return proc_compare(&a->keeper, &b->keeper);
}

/* A keeper leads a group, and to ask that is far cheaper than a name. */
int
jobs_list(struct jobs *jobs)
{
	struct pids pids = { 0 };
	int result = table_list(&pids);
	size_t leaders = 0;

	ARRAY_FOREACH(pid, &pids) {
		pid_t group = getpgid(*pid);

		if (group == *pid || group == -1)
			pids.at[leaders++] = *pid;
	}
	pids.count = leaders;

	if (result == 0)
		result =
		    parallel_each(&pids, job_ask, false, job_collect, jobs);
	if (jobs->count > 0)
		qsort(jobs->at, jobs->count, sizeof(*jobs->at), age_compare);
	free(pids.at);
	return result;
}

bool
job_of_guard(const struct proc *proc, struct job *job)
{
	struct pids children = { 0 };
	bool found = job_of_keeper(proc, job);

	if (!found)
		table_children_now(proc, &children);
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
	return job->record.name[0] != '\0' ? job->record.name : NULL;
}
