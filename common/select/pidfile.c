#include <sys/stat.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/fd.h"
#include "base/parse.h"
#include "base/text.h"
#include "proc/parallel.h"
#include "proc/table.h"
#include "select/pidfile.h"

/* File systems round their times, and clocks are stepped. */
#define SLACK (2 * SECOND)

struct claim {
	pid_t pid;
	const struct stat *file;
	bool contested; /* a process in a namespace below ours has that pid */
};

pid_t
pidfile_parse(char *text)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	long long pid;

	if (strncmp(text, byte_order_mark, 3) == 0)
		text += 3;
	text += strspn(text, " \t\r\n");
	text[strcspn(text, "\r\n")] = '\0';
	if (text[0] == '\0')
		return 0;
	return parse_number(text, 1, PID_LAST, &pid) == 0 ? (pid_t)pid : -1;
}

static bool
is_younger(const struct proc *proc, const struct stat *file)
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_REALTIME, &now);

	double file_age = difftime(now.tv_sec, file->st_mtim.tv_sec) * SECOND +
	    (double)(now.tv_nsec - file->st_mtim.tv_nsec) / 1e6;

	return file_age > (double)(proc_age(proc) + SLACK);
}

static struct answer
inner_ask(pid_t pid)
{
	const pid_t pids[] = { pid, proc_inner_pid(pid) };

	if (pids[1] > 0)
		return answer_copy(pids, sizeof(pids));
	return (struct answer){ .error = pids[1] == -1 ? errno : 0 };
}

/* Is given the pids that a process has in our namespace and in its own. */
static int
rival_check(const void *data, void *context)
{
	struct claim *claim = context;
	const pid_t *pids = data;
	struct proc rival;

	claim->contested |= pids[1] == claim->pid && pids[0] != claim->pid &&
	    proc_read(pids[0], &rival) == 0 && !is_younger(&rival, claim->file);
	return 0;
}

/* A file does not say which namespace it is from.  Returns 1, 0, or -1. */
static int
rivals_find(pid_t pid, const struct stat *file)
{
	struct claim claim = { pid, file, false };
	struct pids pids = { 0 };
	const int result = table_list(&pids) == -1 ?
	    -1 :
	    parallel_each(&pids, inner_ask, false, rival_check, &claim);

	free(pids.at);
	return result == -1 ? -1 : claim.contested;
}

/* As pidfile_parse(); errno is 0 if the fault is in the contents. */
static pid_t
file_read(const char *path, struct stat *file)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char text[4096] = "";
	ssize_t length = -1;

	errno = fd == -1 ? errno : 0;
	if (fd != -1 && fstat(fd, file) == 0 && S_ISREG(file->st_mode))
		length = read(fd, text, sizeof(text) - 1);
	fd_close(fd);
	/* UTF-16 would otherwise read as its first digit. */
	if (length != (ssize_t)strlen(text))
		return -1;

	const pid_t pid = pidfile_parse(text);

	errno = 0;
	return pid;
}

static int
process_judge(pid_t pid, const struct stat *file, struct proc *proc, char *why,
    size_t size)
{
	const int rivals = rivals_find(pid, file);

	if (rivals > 0) {
		text_append(why, size,
		    "may be from another PID namespace, which has a process %d; use it there",
		    pid);
		return EXIT_REFUSED;
	}
	if (proc_read(pid, proc) == -1 || pid == getpid()) {
		text_append(why, size, "names process %d, which is not running",
		    pid);
		return EXIT_NO_MATCH;
	}
	if (rivals == -1 || proc->state == PROC_UNKNOWN) {
		text_append(why, size,
		    "names process %d, which cannot be checked", pid);
		return EXIT_FAILED;
	}
	if (is_younger(proc, file))
		text_append(why, size,
		    "is stale: %s (%d) started after it was written; remove the file",
		    proc->name, pid);
	else if (file->st_uid != 0 && file->st_uid != geteuid() &&
	    file->st_uid != proc_user(pid))
		text_append(why, size,
		    "is one user's, and %s (%d) another's; if that is meant, give the pid",
		    proc->name, pid);
	else
		return 0;
	return EXIT_REFUSED;
}

int
pidfile_resolve(const char *path, struct proc *proc, char *why, size_t size)
{
	struct stat file = { 0 };
	const pid_t pid = file_read(path, &file);
	const int error = errno;

	snprintf(why, size, "the pid file '%.300s' ", path);
	if (pid > 0)
		return process_judge(pid, &file, proc, why, size);
	if (pid == 0)
		text_append(why, size, "is empty");
	else if (error != 0)
		text_append(why, size, "cannot be read: %s", strerror(error));
	else
		text_append(why, size,
		    "must begin with a line that is a number from 1 to %d",
		    PID_LAST);
	if (pid == 0 || error == ENOENT)
		return EXIT_NO_MATCH;
	return error != 0 ? EXIT_FAILED : EXIT_MISUSE;
}
