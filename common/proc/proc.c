#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/retry.h"
#include "base/syscalls.h"
#include "proc/proc.h"
#include "proc/procfs.h"

/* Numbered as in proc(5). */
enum field {
	PPID = 4,
	PGRP = 5,
	SESSION = 6,
	TTY_NR = 7,
	FLAGS = 9,
	UTIME = 14,
	STIME = 15,
	CUTIME = 16,
	CSTIME = 17,
	NUM_THREADS = 20,
	STARTTIME = 22,
	RSS = 24,
	BLOCKED = 32,
	SIGIGNORE = 33,
	SIGCATCH = 34,
	WCHAN = 35,
	EXIT_SIGNAL = 38,
};

enum { PF_FORKNOEXEC = 0x40, PF_DUMPCORE = 0x200, PF_KTHREAD = 0x200000 };

/* A time namespace can put a start before 0, where the nanoseconds wrap. */
static ticks_t
start_unwrap(ticks_t start)
{
	const ticks_t lap =
	    (ticks_t)(UINT64_MAX / (1000000000 / sysconf(_SC_CLK_TCK))) + 1;

	return start > lap / 2 ? start - lap : start;
}

/* The name may hold anything, so only the last bracket ends it. */
int
proc_parse(const char *line, struct proc *proc)
{
	const char *open = strchr(line, '('), *close = strrchr(line, ')');
	long long field[EXIT_SIGNAL + 1];

	if (open == nullptr || close == nullptr || close < open ||
	    close[1] != ' ' || close[2] == '\0')
		return -1;

	const char *next = close + 3;

	for (int i = PPID; i <= EXIT_SIGNAL; i++) {
		if (next == nullptr || *next++ != ' ')
			return -1;
		field[i] =
		    i <= RSS || i >= BLOCKED ? strtoll(next, nullptr, 10) : 0;
		next = strchr(next, ' ');
	}
	*proc = (struct proc){
		.pid = (pid_t)strtol(line, nullptr, 10),
		.ppid = (pid_t)field[PPID],
		.pgid = (pid_t)field[PGRP],
		.sid = (pid_t)field[SESSION],
		.start = start_unwrap(field[STARTTIME]),
		.pages = field[RSS],
		.cpu =
		    (ticks_t)((uint64_t)field[UTIME] + (uint64_t)field[STIME]),
		.reaped = (ticks_t)((uint64_t)field[CUTIME] +
		    (uint64_t)field[CSTIME]),
		.blocked = (uint32_t)field[BLOCKED],
		.ignored = (uint32_t)field[SIGIGNORE],
		.caught = (uint32_t)field[SIGCATCH],
		.threads = (int)field[NUM_THREADS],
		.state = close[2],
		.terminal = field[TTY_NR] != 0,
		.kernel = (field[FLAGS] & PF_KTHREAD) != 0,
		.forked = (field[FLAGS] & PF_FORKNOEXEC) != 0,
		.dumping = (field[FLAGS] & PF_DUMPCORE) != 0,
		.thread = field[EXIT_SIGNAL] == -1,
		.has_wchan = field[WCHAN] != 0,
	};
	for (size_t i = 0; ++open < close && i < sizeof(proc->name) - 1; i++)
		proc->name[i] = *open;
	return 0;
}

/* Tells a zombie that we may not read. */
static bool
has_exited(pid_t pid)
{
	struct pollfd end = { (int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0 };
	const bool exited = poll(&end, 1, 0) == 1;

	fd_close(end.fd);
	return exited;
}

int
proc_read(pid_t pid, struct proc *proc)
{
	char line[1024];

	if (procfs_read(pid, "stat", line, sizeof(line)) > 0 &&
	    proc_parse(line, proc) == 0) {
		bool ended = proc->state == 'Z' || proc->state == 'X';

		errno = ESRCH;
		return proc->thread || (ended && proc->threads <= 1) ? -1 : 0;
	}
	/* Under hidepid, a missing file is no proof.  This call sees all. */
	*proc = (struct proc){ .pid = pid,
		.start = proc_now(),
		.state = PROC_UNKNOWN,
		.name = "?" };
	proc->pgid = getpgid(pid);
	if ((proc->pgid != -1 || errno != ESRCH) && !has_exited(pid))
		return 0;
	errno = ESRCH;
	return -1;
}

int
proc_refresh(struct proc *proc)
{
	struct proc now;

	if (proc_read(proc->pid, &now) == -1)
		return -1;
	if (now.state == PROC_UNKNOWN) {
		proc->state = PROC_UNKNOWN;
		return 0;
	}
	if (now.start > proc->start) {
		errno = ESRCH;
		return -1;
	}
	*proc = now;
	return 0;
}

struct proc
proc_self(void)
{
	return (struct proc){
		.pid = getpid(), .start = INT64_MAX, .threads = 1
	};
}

int
proc_compare(const struct proc *a, const struct proc *b)
{
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return a->pid - b->pid;
}

int
proc_threads(pid_t pid, struct pids *tids)
{
	return procfs_list(pid, "task", tids);
}

int
proc_name(pid_t pid, char name[PROC_NAME_SIZE])
{
	const ssize_t length = procfs_read(pid, "comm", name, PROC_NAME_SIZE);

	if (length > 0)
		name[length - 1] = '\0';
	return length > 0 ? 0 : -1;
}

int
proc_program(pid_t pid, char *path, size_t size)
{
	return procfs_link(pid, "exe", path, size) == -1 ? -1 : 0;
}

ticks_t
proc_now(void)
{
	struct timespec now = {};
	ticks_t rate = sysconf(_SC_CLK_TCK);

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * rate + now.tv_nsec * rate / 1000000000;
}

msec_t
proc_msec(ticks_t ticks)
{
	return ticks * SECOND / sysconf(_SC_CLK_TCK);
}

msec_t
proc_age(const struct proc *proc)
{
	return proc_msec(proc_now() - proc->start);
}

/* Its directory is dated when it is first looked at, by the clock of then. */
time_t
proc_birth(const struct proc *proc)
{
	const time_t birth = time(nullptr) - proc_age(proc) / SECOND;
	struct stat st;

	return procfs_stat(proc->pid, "", &st) == 0 && st.st_ctime < birth ?
	    st.st_ctime :
	    birth;
}

uid_t
proc_user(pid_t pid)
{
	struct stat st;

	return RETRY(procfs_stat(pid, "", &st)) == 0 ? st.st_uid : (uid_t)-1;
}

pid_t
proc_inner_pid(pid_t pid)
{
	size_t length;
	char *status = procfs_slurp(pid, "status", &length);
	const pid_t inner = status != nullptr ? procfs_inner_pid(status) : -1;

	free(status);
	return inner;
}

/* After an upgrade, the name is followed by " (deleted)". */
bool
proc_is_shell(pid_t pid)
{
	static const char shells[][8] = { "sh", "ash", "dash", "bash", "ksh",
		"mksh", "zsh", "fish", "busybox" };
	char path[PATH_MAX], *name;

	if (proc_program(pid, path, sizeof(path)) == -1 ||
	    (name = strrchr(path, '/')) == nullptr)
		return false;
	name[strcspn(name, " ")] = '\0';
	for (size_t i = 0; i < LENGTH(shells); i++)
		if (strcmp(name + 1, shells[i]) == 0)
			return true;
	return false;
}
