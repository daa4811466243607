/* The file that --report names. */
#include <sys/stat.h>
#include <sys/wait.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/fd.h"
#include "base/msg.h"
#include "guard.h"

/* Opened afresh, /dev/stdout would cut short the file that it leads to. */
static int
report_create(const char *path)
{
	struct stat named, ours;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (stat(path, &named) == 0 && fstat(fd, &ours) == 0 &&
		    named.st_dev == ours.st_dev && named.st_ino == ours.st_ino)
			return fcntl(fd, F_DUPFD_CLOEXEC, 3);
	return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC,
	    0666);
}

int
report_open(const char *path)
{
	int fd = path != NULL ? report_create(path) : -1;

	if (path != NULL && fd == -1)
		msg_die(EXIT_WRAPPER, "cannot write the report to '%s': %m",
		    path);
	return fd;
}

static void
report_fill(struct json *json, const struct guard *guard)
{
	static const char *const reasons[] = { [CAUSE_EXIT] = "exit",
		[CAUSE_TIMEOUT] = "timeout",
		[CAUSE_OWNER] = "owner",
		[CAUSE_SIGNAL] = "signal",
		[CAUSE_DESTROY] = "destroy",
		[CAUSE_GUARD_KILLED] = "guard-killed",
		[CAUSE_KEEPER_KILLED] = "keeper-killed" };
	const struct record *record = &guard->record;
	int signo = WIFSIGNALED(record->status) ? WTERMSIG(record->status) : 0;

	json_open(json, NULL, '{');
	json_string(json, "id", record->id);
	json_string(json, "name",
	    record->name[0] != '\0' ? record->name : NULL);
	json_string(json, "reason", reasons[guard->cause]);
	json_number(json, "status",
	    signo != 0 ? 128 + signo : WEXITSTATUS(record->status));
	json_positive(json, "signal", signo);
	json_string(json, "scope",
	    guard->state == STATE_DONE ? "job" : "failed");
	stop_json(&guard->stop, json);
	json_bool(json, "cut_short", guard->cut_short);
	tree_json(&guard->leftovers, NULL, json, "leftovers");
	json_close(json, '}');
}

int
report_write(const struct guard *guard)
{
	struct json json = { .out = fdopen(guard->report_fd, "w") };

	if (json.out == NULL)
		return -1;
	report_fill(&json, guard);

	bool failed = ferror(json.out);

	return fclose(json.out) == EOF || failed ? -1 : 0;
}

void
status_open(int fd)
{
	if (fd != -1 && fcntl(fd, F_SETFD, FD_CLOEXEC) == -1)
		msg_die(EXIT_WRAPPER, "cannot use --status-fd %d: %m", fd);
}

static void
start_fill(struct json *json, const struct guard *guard)
{
	const struct record *record = &guard->record;

	json_open(json, NULL, '{');
	json_string(json, "id", record->id);
	json_string(json, "name",
	    record->name[0] != '\0' ? record->name : NULL);
	json_number(json, "keeper", record->keeper);
	json_number(json, "command", record->command);
	json_close(json, '}');
}

static void
status_send(const struct guard *guard,
    void (*fill)(struct json *, const struct guard *))
{
	struct json json = { 0 };
	char *line = NULL;
	size_t size;

	if (guard->opt.status_fd == -1 ||
	    (json.out = open_memstream(&line, &size)) == NULL)
		return;
	fill(&json, guard);
	if (fclose(json.out) == 0)
		fd_offer(guard->opt.status_fd, line, size);
	free(line);
}

void
status_started(const struct guard *guard)
{
	status_send(guard, start_fill);
}

void
status_ended(const struct guard *guard)
{
	status_send(guard, report_fill);
}
