#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/fd.h"
#include "base/msg.h"
#include "report.h"

enum { CREATE = O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC };

/* What a line of JSON is made from.  The first line needs only the record. */
struct facts {
	const struct record *record;
	const struct outcome *outcome;
	const struct stop *stop;
	msec_t elapsed;
};

void
report_claim(int status_fd)
{
	if (status_fd == -1)
		return;
	if (fcntl(status_fd, F_SETFD, FD_CLOEXEC) == -1)
		msg_die(EXIT_WRAPPER, "cannot use --status-fd %d: %m",
		    status_fd);
	if ((fcntl(status_fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		msg_die(EXIT_WRAPPER, "--status-fd %d is not open for writing",
		    status_fd);
}

/* Returns the descriptor, 1 or 2, whose file this path leads to; or -1. */
static int
standard_fd_of(const char *path)
{
	struct stat named, ours;

	if (stat(path, &named) == -1)
		return -1;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (fstat(fd, &ours) == 0 && named.st_dev == ours.st_dev &&
		    named.st_ino == ours.st_ino)
			return fd;
	return -1;
}

void
report_open(struct report *report, const struct options *opt)
{
	struct stat st;

	*report = (struct report){ .fd = -1, .status_fd = opt->status_fd };
	if (opt->report == nullptr)
		return;

	/* Opened afresh, /dev/stdout would empty the file behind it. */
	const int shared = standard_fd_of(opt->report);

	report->fd = shared != -1 ? fcntl(shared, F_DUPFD_CLOEXEC, 3) :
				    open(opt->report, CREATE, 0666);
	if (report->fd == -1)
		msg_die(EXIT_WRAPPER, "cannot write the report to '%s': %m",
		    opt->report);
	/* The command may remove a plain file, or the folder that it is in. */
	if (shared == -1 && lstat(opt->report, &st) == 0 &&
	    S_ISREG(st.st_mode)) {
		close(report->fd);
		report->fd = -1;
		report->path = opt->report;
	}
}

bool
report_is_relative(const struct report *report)
{
	return report->path != nullptr && report->path[0] != '/';
}

static void
job_json(struct json *json, const struct record *record)
{
	json_string(json, "id", record->id);
	json_string(json, "name",
	    record->name[0] != '\0' ? record->name : nullptr);
}

static void
start_json(struct json *json, const struct facts *facts)
{
	json_open(json, nullptr, '{');
	job_json(json, facts->record);
	json_number(json, "keeper", facts->record->keeper);
	json_number(json, "command", facts->record->command);
	json_close(json, '}');
}

/* Writes a status from wait(2) as a shell would give it. */
static void
status_json(struct json *json, const char *key, int status)
{
	if (status == STATUS_UNKNOWN)
		json_null(json, key);
	else
		json_number(json, key,
		    WIFSIGNALED(status) ? 128 + WTERMSIG(status) :
					  WEXITSTATUS(status));
}

/* The kernel adds up all that we have reaped, and all that those had reaped. */
static void
usage_json(struct json *json)
{
	struct rusage usage = {};

	getrusage(RUSAGE_CHILDREN, &usage);
	json_seconds(json, "cpu",
	    (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * SECOND +
		(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000);
	json_number(json, "max_rss", usage.ru_maxrss * 1024LL);
}

static void
end_json(struct json *json, const struct facts *facts)
{
	static const char *const reasons[] = { [CAUSE_EXIT] = "exit",
		[CAUSE_TIMEOUT] = "timeout",
		[CAUSE_OWNER] = "owner",
		[CAUSE_SIGNAL] = "signal",
		[CAUSE_DESTROY] = "destroy",
		[CAUSE_GUARD_KILLED] = "guard-killed",
		[CAUSE_KEEPER_KILLED] = "keeper-killed" };
	const struct outcome *outcome = facts->outcome;
	const int status = facts->record->status;

	json_open(json, nullptr, '{');
	job_json(json, facts->record);
	json_string(json, "reason", reasons[outcome->cause]);
	status_json(json, "status", status);
	json_positive(json, "signal",
	    WIFSIGNALED(status) ? WTERMSIG(status) : 0);
	status_json(json, "command_status", outcome->command_status);
	json_seconds(json, "elapsed", facts->elapsed);
	usage_json(json);
	json_string(json, "scope", outcome->has_survivors ? "failed" : "job");
	stop_json(facts->stop, json);
	json_bool(json, "cut_short", outcome->cut_short);
	roster_json(&outcome->running, json, "running");
	roster_json(&outcome->leftovers, json, "leftovers");
	roster_json(&outcome->needed_kill, json, "needed_kill");
	roster_json(&outcome->spared, json, "spared");
	json_close(json, '}');
}

static void
line_offer(int fd, void (*fill)(struct json *, const struct facts *),
    const struct facts *facts)
{
	struct json json = {};
	char *line = nullptr;
	size_t size;

	if (fd == -1 || (json.out = open_memstream(&line, &size)) == nullptr)
		return;
	fill(&json, facts);
	if (fclose(json.out) == 0) {
		/* The reader may wait for our exit, so make room in a pipe. */
		if (size > PIPE_BUF &&
		    fcntl(fd, F_GETPIPE_SZ) < (long)size + 2 * PIPE_BUF)
			fcntl(fd, F_SETPIPE_SZ, (int)size + 2 * PIPE_BUF);
		fd_offer(fd, line, size);
	}
	free(line);
}

void
report_start(const struct report *report, const struct record *record)
{
	line_offer(report->status_fd, start_json,
	    &(struct facts){ .record = record });
}

/* Closes fd.  Returns 0, or -1. */
static int
file_write(int fd, const struct facts *facts)
{
	struct json json = { .out = fd != -1 ? fdopen(fd, "w") : nullptr };

	if (json.out == nullptr) {
		fd_close(fd);
		return -1;
	}
	end_json(&json, facts);

	const bool failed = ferror(json.out);

	return fclose(json.out) == EOF || failed ? -1 : 0;
}

void
report_end(struct report *report, struct record *record,
    const struct outcome *outcome, const struct stop *stop)
{
	const char *path = outcome->opt->report;

	if (path == nullptr && report->status_fd == -1)
		return;

	const struct facts facts = { record, outcome, stop,
		clock_now() - outcome->began };

	if (report->path != nullptr)
		report->fd = open(report->path, CREATE | O_NONBLOCK, 0666);
	if (path != nullptr && file_write(report->fd, &facts) == -1) {
		msg_log("cannot write the report to '%s': %m", path);
		if (record->status == 0)
			record->status = outcome_exited(EXIT_WRAPPER);
	}
	line_offer(report->status_fd, end_json, &facts);
	fd_close(report->status_fd);
	*report = (struct report){ .fd = -1, .status_fd = -1 };
}
