#include <bsd/string.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "job/find.h"
#include "proc/procfs.h"
#include "proc/parallel.h"

enum { LINEAGE_TRIES = 5 };

/* The front is the keeper's parent, until it dies and a stranger adopts it. */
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

static bool
job_read(const struct proc *keeper, struct job *job)
{
	const char *id = record_keeper_id(keeper->name);
	struct proc parent = { 0 };

	if (id == NULL)
		return false;
	/* Until it executes, the command has the keeper's name. */
	if (keeper->ppid != 0 && proc_read(keeper->ppid, &parent) == 0 &&
	    strcmp(parent.name, keeper->name) == 0)
		return false;

	int fd = record_open(keeper->pid);

	if (fd == -1 &&
	    errno == ENOENT) /* it has ended, or only has the name */
		return false;
	*job =
	    (struct job){ .keeper = *keeper, .user = proc_user(keeper->pid) };
	job->known = fd != -1 && record_read(fd, &job->record) == 0;
	fd_close(fd);
	strlcpy(job->record.id, id, sizeof(job->record.id));
	if (parent.pid != 0 && is_front(job, &parent))
		job->front = parent;
	if (job->record.keeper != keeper->pid)
		job->record.owner = -1; /* a pid in another namespace */
	return true;
}

static struct answer
job_probe(pid_t pid)
{
	struct answer answer = { 0 };
	struct proc keeper;
	struct job job;
	char name[32];

	if (procfs_read(pid, "comm", name, sizeof(name)) != -1 &&
	    strncmp(name, KEEPER_PREFIX, strlen(KEEPER_PREFIX)) != 0)
		return answer;
	if (proc_read(pid, &keeper) == -1)
		return answer;
	/* One of our own that we cannot read may be the job that is wanted. */
	if (keeper.state == PROC_UNKNOWN && proc_user(pid) == geteuid())
		answer.error = EIO;
	if (!job_read(&keeper, &job))
		return answer;
	if ((answer.data = malloc(sizeof(job))) == NULL)
		answer.error = errno;
	else
		memcpy(answer.data, &job, sizeof(job));
	return answer;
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
	int result = procfs_list(0, "", &pids);
	size_t leaders = 0;

	ARRAY_FOREACH(pid, &pids) {
		pid_t group = getpgid(*pid);

		if (group == *pid || group == -1)
			pids.at[leaders++] = *pid;
	}
	pids.count = leaders;

	struct answer *answers =
	    result == 0 ? survey_strict(&pids, job_probe, false) : NULL;

	result = answers == NULL ? -1 : 0;
	for (size_t i = 0; result == 0 && i < pids.count; i++)
		if (answers[i].data != NULL)
			result =
			    ARRAY_PUSH(jobs, *(struct job *)answers[i].data);
	if (jobs->count > 0)
		qsort(jobs->at, jobs->count, sizeof(*jobs->at), age_compare);
	survey_free(answers, pids.count);
	free(pids.at);
	return result;
}

bool
jobs_of_guard(const struct proc *proc, struct job *job)
{
	struct pids children = { 0 };
	bool found = job_read(proc, job);

	if (!found)
		snapshot_children_now(proc, &children);
	for (size_t i = 0; !found && i < children.count; i++) {
		struct proc child;

		found = getpgid(children.at[i]) != proc->pgid &&
		    proc_read(children.at[i], &child) == 0 &&
		    job_read(&child, job) && job->front.pid == proc->pid;
	}
	free(children.at);
	return found;
}

/* An ancestor that ends under us changes the answer, so start again. */
int
jobs_lineage(struct tree *lineage)
{
	for (int try = 0; try < LINEAGE_TRIES; try++) {
		struct proc proc = { .ppid = getppid(), .start = INT64_MAX };

		for (lineage->count = 0; proc.ppid != 0;) {
			ticks_t child_start = proc.start;

			if (proc_read(proc.ppid, &proc) == -1 ||
			    (proc.state != PROC_UNKNOWN &&
				proc.start > child_start))
				break;
			if (tree_add(lineage, &proc) == -1)
				return -1;
			if (proc.ppid == 0)
				return 0;
		}
		if (getppid() == 0)
			break;
	}
	return 0;
}

bool
jobs_around(struct proc proc, struct job *job)
{
	while (proc.ppid != 0 && proc_read(proc.ppid, &proc) == 0)
		if (job_read(&proc, job))
			return true;
	return false;
}

const char *
jobs_name(const struct job *job)
{
	return job->record.name[0] != '\0' ? job->record.name : NULL;
}
