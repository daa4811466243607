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
#include "proc/procfs.h"
#include "proc/parallel.h"
#include "select/pidfile.h"

/* File systems round their times, and clocks are stepped. */
#define SLACK (2 * SECOND)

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

/* Answers with the pid that a process in a namespace below ours has there. */
static struct answer
inner_probe(pid_t pid)
{
	pid_t inner = proc_inner_pid(pid);

	return (struct answer){ .length = inner > 0 ? (size_t)inner : 0,
		.error = inner == -1 ? errno : 0 };
}

/* A file does not say which namespace it is from, so look for a rival. */
static int
rivals_count(pid_t pid, const struct stat *file)
{
	struct pids pids = { 0 };
	struct answer *answers = NULL;
	struct proc rival;

	if (procfs_list(0, "", &pids) == 0)
		answers = survey_strict(&pids, inner_probe, false);

	int count = answers != NULL ? 0 : -1;

	for (size_t i = 0; answers != NULL && i < pids.count; i++)
		count += answers[i].length == (size_t)pid &&
		    pids.at[i] != pid && proc_read(pids.at[i], &rival) == 0 &&
		    !is_younger(&rival, file);
	survey_free(answers, pids.count);
	free(pids.at);
	return count;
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
	const int rivals = rivals_count(pid, file);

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
