#include <sys/param.h>
#include <sys/time.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/msg.h"
#include "base/text.h"
#include "client.h"
#include "field.h"

static constexpr msec_t WAIT_PAUSE_MAX = 20;

struct reply {
	int status; /* -1 if the answer broke off, with errno set */
	char *json, *text;
};

static void
patience_set(int fd, int option, msec_t duration)
{
	const struct timeval limit = { duration / SECOND,
		duration % SECOND * 1000 };

	if (setsockopt(fd, SOL_SOCKET, option, &limit, sizeof(limit)) == -1)
		msg_die(EXIT_FAILED, "cannot set a time limit: %m");
}

/* The resident has another working directory. */
static void
request_make(const struct options *opt, char request[LINE_SIZE])
{
	const char *file = opt->launch.command[0];
	char here[PATH_MAX] = "";

	if (file == nullptr) {
		snprintf(request, LINE_SIZE, "%s\n", verb_name(opt->verb));
		return;
	}
	if (file[0] != '/' && getcwd(here, sizeof(here)) == nullptr)
		msg_die(EXIT_FAILED, "cannot find the working directory: %m");
	if (file[0] == '\0' || strpbrk(file, "\r\n") != nullptr ||
	    strpbrk(here, "\r\n") != nullptr ||
	    snprintf(request, LINE_SIZE, "swap %s%s%s\n", here,
		file[0] != '/' ? "/" : "", file) >= LINE_SIZE)
		msg_die(EXIT_MISUSE,
		    "PROGRAM must be a path of 1 to 4089 bytes, on one line");
}

/* Returns -1 if nothing listens there. */
static int
resident_connect(const struct control_options *control)
{
	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd == -1)
		msg_die(EXIT_FAILED, "cannot make a socket: %m");
	patience_set(fd, SO_SNDTIMEO, REQUEST_TIME);
	patience_set(fd, SO_RCVTIMEO, REQUEST_TIME);
	if (TEMP_FAILURE_RETRY(connect(fd, &control->address.any,
		control->address.length)) == 0)
		return fd;
	if (errno != ENOENT && errno != ECONNREFUSED && errno != ENOTDIR)
		msg_die(errno == EACCES ? EXIT_REFUSED : EXIT_FAILED,
		    "cannot connect to '%s': %m", control->path);
	close(fd);
	return -1;
}

static void
phase_show(int fd, const char *news)
{
	static char shown[64];
	char *name, safe[sizeof(shown)];
	const long limit = strtol(news, &name, 10);

	patience_set(fd, SO_RCVTIMEO,
	    limit < 0 || limit >= INT_MAX ? 0 : limit + REQUEST_TIME);
	text_escape(safe, sizeof(safe), name + (name[0] == ' '));
	if (isatty(STDERR_FILENO) && strcmp(safe, shown) != 0)
		fprintf(stderr, "%s...\n", safe);
	memcpy(shown, safe, sizeof(shown));
}

/* A read with a time limit is not restarted after Ctrl-Z and fg. */
static ssize_t
socket_read(void *fd, char *buf, size_t size)
{
	return TEMP_FAILURE_RETRY(read(*(int *)fd, buf, size));
}

static void
line_keep(char **kept, const char *text)
{
	free(*kept);
	*kept = strdup(text);
}

/* After a stop, the end of the stream shows that pg-handoff itself is gone. */
static void
reply_read(int fd, bool to_end, struct reply *reply)
{
	FILE *in = fopencookie(&fd, "r",
	    (cookie_io_functions_t){ .read = socket_read });
	char *line = nullptr;
	size_t size = 0;

	reply->status = -1;
	while (in != nullptr && (reply->status == -1 || to_end) &&
	    (errno = 0, getline(&line, &size, in)) > 0) {
		line[strcspn(line, "\n")] = '\0';
		if (strncmp(line, "phase ", 6) == 0)
			phase_show(fd, line + 6);
		else if (strncmp(line, "json ", 5) == 0)
			line_keep(&reply->json, line + 5);
		else if (strncmp(line, "text ", 5) == 0)
			line_keep(&reply->text, line + 5);
		else if (strncmp(line, "exit ", 5) == 0)
			reply->status = atoi(line + 5);
	}
	free(line);
	if (in != nullptr)
		fclose(in);
}

/* Returns false if nothing listens. */
static bool
request_send(const struct options *opt, const char *request,
    struct reply *reply)
{
	const int fd = resident_connect(&opt->control);

	if (fd == -1)
		return false;
	/* If it has turned us away, its answer is still there to read. */
	if (send(fd, request, strlen(request), MSG_NOSIGNAL) == -1 &&
	    errno != EPIPE)
		msg_die(EXIT_FAILED, "cannot send the request: %m");
	reply_read(fd, opt->verb == VERB_STOP, reply);
	fd_close(fd);
	return true;
}

static bool
says_ready(const struct reply *reply)
{
	return field_is(reply->json, "ready", "true") &&
	    !field_is(reply->json, "pid", "null");
}

static int
reply_print(const struct options *opt, const struct reply *reply)
{
	const bool in_vain =
	    opt->wait != 0 && reply->status == 0 && !says_ready(reply);
	char said[4 * LINE_SIZE];

	if (reply->status == -1) {
		msg_warn(
		    "the pg-handoff at '%s' %s; --query shows how things stand",
		    opt->control.path,
		    errno == EAGAIN ? "does not answer" :
				      "hung up before it answered");
		return EXIT_FAILED;
	}
	text_escape(said, sizeof(said), reply->text ?: "");
	if (opt->json && reply->json != nullptr)
		puts(reply->json);
	if (in_vain)
		msg_warn("gave up waiting for a ready generation; %s", said);
	else if (strcmp(said, "refused: not a request") == 0)
		msg_warn(
		    "the pg-handoff at '%s' is too old for --%s; restart it",
		    opt->control.path, verb_name(opt->verb));
	else if (reply->status > 0 && !opt->json)
		msg_warn("%s", said);
	else if (!opt->json)
		puts(said);
	return cli_flush() == -1 || in_vain ? EXIT_FAILED : reply->status;
}

/* One that is closing may be about to make way for the one that is awaited. */
static bool
says_closing(const struct reply *reply)
{
	return field_is(reply->json, "state", "\"closing\"");
}

/* Asks again for as long as --wait allows.  Exits if nothing listens. */
static void
request_repeat(const struct options *opt, const char *request,
    struct reply *reply)
{
	const msec_t began = clock_now(), deadline = clock_after(opt->wait);

	for (bool met = false;;) {
		const bool reached = request_send(opt, request, reply),
			   late = clock_passed(deadline);

		if (reached && (late || reply->status > 0 || says_ready(reply)))
			return;
		if (!reached && met)
			msg_die(EXIT_FAILED,
			    "the pg-handoff at '%s' ended before a generation was ready; see its log",
			    opt->control.path);
		if (late)
			msg_die(EXIT_NO_MATCH,
			    "no pg-handoff listens at '%s'; check the path, or start one",
			    opt->control.path);
		met |= reached && reply->status == 0 && !says_closing(reply);
		clock_sleep(MIN(deadline,
		    clock_after(MIN(1 + (clock_now() - began) / 16,
			WAIT_PAUSE_MAX))));
	}
}

int
client_run(const struct options *opt)
{
	static struct reply reply;
	char request[LINE_SIZE];

	request_make(opt, request);
	if (fd_reserve_standard() == -1)
		msg_die(EXIT_FAILED, "cannot open /dev/null: %m");
	request_repeat(opt, request, &reply);
	return reply_print(opt, &reply);
}
