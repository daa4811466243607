/* --swap and --query: one request, and its answer; see reply.c. */
#include <sys/time.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/msg.h"
#include "base/text.h"
#include "handoff.h"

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
request_make(const struct options *opt, char request[REQUEST_MAX])
{
	const char *file = opt->command[0];
	char here[PATH_MAX] = "";

	if (file == NULL) {
		snprintf(request, REQUEST_MAX, "%s\n",
		    opt->role == ROLE_SWAP ? "swap" : "query");
		return;
	}
	if (file[0] != '/' && getcwd(here, sizeof(here)) == NULL)
		msg_die(EXIT_FAILED, "cannot find the working directory: %m");
	if (file[0] == '\0' || strpbrk(file, "\r\n") != NULL ||
	    strpbrk(here, "\r\n") != NULL ||
	    snprintf(request, REQUEST_MAX, "swap %s%s%s\n", here,
		file[0] != '/' ? "/" : "", file) >= REQUEST_MAX)
		msg_die(EXIT_MISUSE,
		    "PROGRAM must be a path of 1 to 4089 bytes, on one line");
}

static int
resident_connect(const struct options *opt)
{
	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd == -1)
		msg_die(EXIT_FAILED, "cannot make a socket: %m");
	patience_set(fd, SO_SNDTIMEO, REQUEST_TIME);
	patience_set(fd, SO_RCVTIMEO, REQUEST_TIME);
	if (TEMP_FAILURE_RETRY(connect(fd, &opt->control_address.any,
		opt->control_address.length)) == 0)
		return fd;
	if (errno == ENOENT || errno == ECONNREFUSED || errno == ENOTDIR)
		msg_die(EXIT_NO_MATCH,
		    "no pg-handoff listens at '%s'; check the path, or start one",
		    opt->control);
	msg_die(errno == EACCES ? EXIT_REFUSED : EXIT_FAILED,
	    "cannot connect to '%s': %m", opt->control);
}

static void
phase_show(int fd, const char *news)
{
	char *name, safe[64];
	const long limit = strtol(news, &name, 10);

	patience_set(fd, SO_RCVTIMEO,
	    limit < 0 || limit >= INT_MAX ? 0 : limit + REQUEST_TIME);
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "%s...\n",
		    text_escape(safe, sizeof(safe), name + (name[0] == ' ')));
}

/* A read with a time limit is not restarted after Ctrl-Z and fg. */
static ssize_t
socket_read(void *fd, char *buf, size_t size)
{
	return TEMP_FAILURE_RETRY(read(*(int *)fd, buf, size));
}

/* Returns the status, or -1 if the answer broke off. */
static int
answer_read(int fd, const struct options *opt)
{
	FILE *in = fopencookie(&fd, "r",
	    (cookie_io_functions_t){ .read = socket_read });
	char *line = NULL, said[4 * REASON_SIZE] = "";
	size_t size = 0;
	int status = -1;

	while (in != NULL && status == -1 &&
	    (errno = 0, getline(&line, &size, in)) > 0) {
		line[strcspn(line, "\n")] = '\0';
		if (strncmp(line, "phase ", 6) == 0)
			phase_show(fd, line + 6);
		else if (strncmp(line, "json ", 5) == 0 && opt->json)
			puts(line + 5);
		else if (strncmp(line, "text ", 5) == 0)
			text_escape(said, sizeof(said), line + 5);
		else if (strncmp(line, "exit ", 5) == 0)
			status = atoi(line + 5);
	}
	if (status == -1)
		msg_warn(
		    "the pg-handoff at '%s' %s; --query shows how things stand",
		    opt->control,
		    errno == EAGAIN ? "does not answer" :
				      "hung up before it answered");
	else if (status > 0 && !opt->json)
		msg_warn("%s", said);
	else if (!opt->json)
		puts(said);
	free(line);
	if (in != NULL)
		fclose(in);
	return status;
}

int
client_run(const struct options *opt)
{
	char request[REQUEST_MAX];

	request_make(opt, request);
	if (fd_reserve_standard() == -1)
		msg_die(EXIT_FAILED, "cannot open /dev/null: %m");

	const int fd = resident_connect(opt);

	/* If it has turned us away, its answer is still there to read. */
	if (send(fd, request, strlen(request), MSG_NOSIGNAL) == -1 &&
	    errno != EPIPE)
		msg_die(EXIT_FAILED, "cannot send the request: %m");

	const int status = answer_read(fd, opt);

	return cli_flush() == -1 || status == -1 ? EXIT_FAILED : status;
}
