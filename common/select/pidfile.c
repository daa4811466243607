#include <sys/file.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/fd.h"
#include "base/parse.h"
#include "base/text.h"
#include "proc/descriptors.h"
#include "proc/parallel.h"
#include "select/pidfile.h"

/* In seconds.  File systems round their times, and clocks drift. */
enum { SLACK = 2 };

#define BLANKS " \t\r\n"

/* Says what is wrong with the file, and gives false. */
#define REJECT(file, status, format, ...)                                   \
	(selection_fail((file)->selection, status,                          \
	     "the pid file '%.200s' " format, (file)->path, ##__VA_ARGS__), \
	    false)

struct pidfile {
	const char *path;
	struct selection *selection;
	int fd;
	struct stat st;
	pid_t pid; /* on its first line */
};

/* A process of a namespace below ours, by its pid here and there. */
struct alias {
	pid_t outer, inner;
};

pid_t
pidfile_parse(char *text)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	long long pid;

	if (strncmp(text, byte_order_mark, 3) == 0)
		text += 3;
	text += strspn(text, BLANKS);
	text[strcspn(text, "\r\n")] = '\0';
	if (text[0] == '\0')
		return 0;
	return parse_number(text, 1, PID_LAST, &pid) == 0 ? (pid_t)pid : -1;
}

/* Unless all are numbers, later lines are notes, such as PostgreSQL keeps. */
static bool
rest_check(const struct pidfile *file, char *rest)
{
	const bool numbers = rest[strspn(rest, BLANKS "0123456789")] == '\0';
	char others[160] = "";
	struct proc proc;

	while (numbers && rest[strspn(rest, BLANKS)] != '\0') {
		const long pid = strtol(rest, &rest, 10);

		if (pid > 0 && pid <= PID_LAST && pid != file->pid &&
		    proc_read((pid_t)pid, &proc) == 0)
			text_append(others, sizeof(others), " %ld", pid);
	}
	return others[0] == '\0' ||
	    REJECT(file, EXIT_REFUSED,
		"names several processes; give those that are meant: %d%s",
		file->pid, others);
}

static bool
is_younger(const struct proc *proc, const struct pidfile *file)
{
	return proc_birth(proc) - SLACK > file->st.st_mtime;
}

static struct answer
alias_ask(pid_t pid)
{
	const struct alias alias = { pid, proc_inner_pid(pid) };

	if (alias.inner > 0)
		return answer_copy(&alias, sizeof(alias));
	return (struct answer){ .error = alias.inner == -1 ? errno : 0 };
}

/* Fails if a process in a namespace below ours could have written it. */
static bool
rivals_check(const struct pidfile *file)
{
	size_t count;
	struct alias *all =
	    parallel_survey(alias_ask, false, sizeof(*all), &count);
	bool found = false;
	struct proc rival;

	if (all == nullptr)
		return REJECT(file, EXIT_FAILED, "cannot be checked: %m");
	for (size_t i = 0; !found && i < count; i++)
		found = all[i].inner == file->pid &&
		    all[i].outer != file->pid &&
		    proc_read(all[i].outer, &rival) == 0 &&
		    !is_younger(&rival, file);
	free(all);
	return !found ||
	    REJECT(file, EXIT_REFUSED,
		"may be from another PID namespace, which has a process %d; use it there",
		file->pid);
}

static int
lock_find(const struct descriptor *each, void *file)
{
	return descriptor_locks(each, file);
}

static bool
lock_reject(const struct pidfile *file)
{
	return REJECT(file, EXIT_REFUSED,
	    "is locked, but not by process %d; it may be from another PID namespace",
	    file->pid);
}

/*
 * A lock shows whose file it is, whatever the namespace and the clock.  F_GETLK
 * gives its holder: 0 if that is outside our namespace, and -1 if the lock
 * belongs to a descriptor.  One from flock(2) can be found only by trying it,
 * which could keep a server from starting, so that comes last.
 */
static bool
process_check(struct pidfile *file, struct proc *proc)
{
	const pid_t pid = file->pid;
	const uid_t author = file->st.st_uid;
	struct flock lock = { .l_type = F_WRLCK };
	const bool locked =
	    fcntl(file->fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
	const bool running = proc_read(pid, proc) == 0 && pid != getpid();
	const int search = descriptors_each(pid, lock_find, &file->st);
	const bool holds = search == 1 || (locked && lock.l_pid == pid),
		   unreadable = running && search == -1;

	if (locked && !holds && !(unreadable && lock.l_pid == -1))
		return lock_reject(file);
	if (!holds && !rivals_check(file))
		return false;
	if (!running || proc->state == PROC_UNKNOWN)
		return REJECT(file, running ? EXIT_FAILED : EXIT_NO_MATCH,
		    "names process %d, which %s", pid,
		    running ? "cannot be checked" : "is not running");
	if (!holds && is_younger(proc, file))
		return REJECT(file, EXIT_REFUSED,
		    "is stale, unless the clock has been set forward: %s (%d) seems to have started after it was written; if that is meant, give the pid",
		    proc->name, pid);
	if (author != 0 && author != geteuid() && author != proc_user(pid))
		return REJECT(file, EXIT_REFUSED,
		    "is one user's, and %s (%d) another's; if that is meant, give the pid",
		    proc->name, pid);
	return holds || unreadable || flock(file->fd, LOCK_SH | LOCK_NB) == 0 ||
	    errno != EWOULDBLOCK || lock_reject(file);
}

static bool
file_read(struct pidfile *file)
{
	char text[4096] = "";
	ssize_t length = 0;

	if (file->fd == -1 || fstat(file->fd, &file->st) == -1 ||
	    (S_ISREG(file->st.st_mode) &&
		(length = read(file->fd, text, sizeof(text) - 2)) == -1))
		return REJECT(file,
		    errno == ENOENT ? EXIT_NO_MATCH : EXIT_FAILED,
		    "cannot be read: %m");
	/* UTF-16 would otherwise read as its first digit. */
	if (!S_ISREG(file->st.st_mode) || length != (ssize_t)strlen(text) ||
	    (file->pid = pidfile_parse(text)) == -1)
		return REJECT(file, EXIT_MISUSE,
		    "must begin with a line that is a number from 1 to %d",
		    PID_LAST);
	if (file->pid == 0)
		return REJECT(file, EXIT_NO_MATCH, "is empty");
	return rest_check(file, text + strlen(text) + 1);
}

bool
pidfile_resolve(const char *path, struct proc *proc,
    struct selection *selection)
{
	struct pidfile file = { .path = path,
		.selection = selection,
		.fd =
		    open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) };
	const bool trusted = file_read(&file) && process_check(&file, proc);

	fd_close(file.fd);
	return trusted;
}
