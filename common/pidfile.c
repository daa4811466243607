#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "fd.h"
#include "parse.h"
#include "pidfile.h"
#include "procfs.h"
#include "survey.h"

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

/* A file does not say which namespace it was written in, so look for a rival.
 */
static enum pidfile_verdict
rival_find(pid_t pid, const struct stat *file)
{
	struct pids pids = { 0 };
	struct answer *answers = procfs_list(0, "", &pids) == 0 ?
	    survey_strict(&pids, inner_probe, false) :
	    NULL;
	enum pidfile_verdict verdict =
	    answers != NULL ? PIDFILE_GOOD : PIDFILE_UNREADABLE;
	struct proc rival;

	for (size_t i = 0; answers != NULL && i < pids.count; i++)
		if (answers[i].length == (size_t)pid && pids.at[i] != pid &&
		    proc_read(pids.at[i], &rival) == 0 &&
		    !is_younger(&rival, file))
			verdict = PIDFILE_FOREIGN;
	survey_free(answers, pids.count);
	free(pids.at);
	return verdict;
}

enum pidfile_verdict
pidfile_resolve(const char *path, struct proc *proc)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char text[4096];
	struct stat file;
	ssize_t length = -1;

	if (fd != -1 && fstat(fd, &file) == 0)
		length = S_ISREG(file.st_mode) ?
		    read(fd, text, sizeof(text) - 1) :
		    -2;
	fd_close(fd);
	if (length < 0)
		return length == -1 ? PIDFILE_UNREADABLE : PIDFILE_MALFORMED;
	text[length] = '\0';
	/* UTF-16 would otherwise read as its first digit. */
	if (memchr(text, '\0', (size_t)length) != NULL ||
	    (proc->pid = pidfile_parse(text)) == -1)
		return PIDFILE_MALFORMED;
	if (proc->pid == 0)
		return PIDFILE_EMPTY;

	enum pidfile_verdict verdict = rival_find(proc->pid, &file);

	if (verdict != PIDFILE_GOOD)
		return verdict;
	if (proc_read(proc->pid, proc) == -1)
		return PIDFILE_ENDED;
	if (proc->state == PROC_UNKNOWN) {
		errno = EACCES;
		return PIDFILE_UNREADABLE;
	}
	if (is_younger(proc, &file))
		return PIDFILE_STALE;
	return file.st_uid == 0 || file.st_uid == geteuid() ||
		file.st_uid == proc_user(proc->pid) ?
	    PIDFILE_GOOD :
	    PIDFILE_UNTRUSTED;
}
