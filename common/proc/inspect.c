#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proc/inspect.h"
#include "proc/procfs.h"

static uint64_t
status_field(pid_t pid, const char *label)
{
	size_t length;
	char *status = procfs_slurp(pid, "status", &length);
	const char *line = status != nullptr ? strstr(status, label) : nullptr;
	const uint64_t value =
	    line != nullptr ? strtoull(line + strlen(label), nullptr, 16) : 0;

	free(status);
	return value;
}

/*
 * libc blocks every signal around a fork, which means nothing.  sigwait(3)
 * unblocks what it waits for, so only the place where it sleeps gives it away.
 */
enum handling
inspect_handling(const struct proc *proc, int signo)
{
	uint64_t caught = proc->caught, blocked = proc->blocked;
	char place[64];

	if (signo > 31) {
		caught = status_field(proc->pid, "\nSigCgt:");
		blocked = status_field(proc->pid, "\nSigBlk:");
	}
	if (caught & SIGNAL_BIT(signo))
		return HANDLING_YES;
	if (blocked & SIGNAL_BIT(signo))
		return proc->state != 'S' && (blocked & SIGNAL_BIT(SIGSEGV)) ?
		    HANDLING_UNSURE :
		    HANDLING_YES;
	if (procfs_read(proc->pid, "wchan", place, sizeof(place)) <= 1)
		return HANDLING_UNSURE;
	return strstr(place, "sigtimedwait") != nullptr ? HANDLING_YES :
							  HANDLING_NO;
}

/*
 * wait(2) sets the state to S before it looks for a child, and leaves it so all
 * the while that it reaps one.  Only wchan tells that from real sleep: it reads
 * "0" as long as the thread is on a CPU, or in line for one.
 */
static bool
thread_is_running(pid_t pid, pid_t tid)
{
	char file[32], text[1024];
	struct proc thread;

	snprintf(file, sizeof(file), "task/%d/stat", tid);
	if (procfs_read(pid, file, text, sizeof(text)) <= 0 ||
	    proc_parse(text, &thread) == -1)
		return false;
	if (thread.state == 'R' || thread.state == 'D')
		return true;
	snprintf(file, sizeof(file), "task/%d/wchan", tid);
	return thread.state == 'S' && thread.has_wchan &&
	    procfs_read(pid, file, text, sizeof(text)) == 1;
}

/* A thread that wakes while we read can pass for asleep, so we look twice. */
bool
inspect_is_running(pid_t pid)
{
	struct pids tids = {};
	bool running = false;

	proc_threads(pid, &tids);
	for (int look = 0; look < 2; look++)
		for (size_t i = 0; !running && i < tids.count; i++)
			running = thread_is_running(pid, tids.at[i]);
	free(tids.at);
	return running;
}

bool
inspect_is_dumping(const struct proc *proc)
{
	return proc->dumping ||
	    (proc->threads > 1 && status_field(proc->pid, "\nCoreDumping:"));
}

int
inspect_ids(pid_t pid, uid_t *user, gid_t *group)
{
	struct stat st;

	if (procfs_stat(pid, "", &st) == -1)
		return -1;
	*user = st.st_uid;
	*group = st.st_gid;
	return 0;
}

int
inspect_cgroups(pid_t pid, char *text, size_t size)
{
	return procfs_read(pid, "cgroup", text, size) > 0 ? 0 : -1;
}
