/*
 * Clients with a deadline on every request, so that an unanswered one counts.
 *
 *   client get ADDRESS        one request; prints the body of the answer
 *   client slow ADDRESS       the same, held half sent until stdin has a line
 *   client run ADDRESS [LOG]  requests until TERM, or for five minutes; the
 *                             bodies go to LOG, and a summary to stdout
 */
#include <sys/time.h>

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/address.h"
#include "base/clock.h"
#include "base/fd.h"

enum { CLIENTS = 3, DEADLINE = 20, ANSWER_SIZE = 4096 };

static struct address server;
static atomic_bool stopping;
static int log_fd = -1;

struct tally {
	pthread_t thread;
	long done, failed;
	msec_t worst;
};

static bool
request_send(int fd, bool slowly)
{
	static const char request[] =
	    "GET / HTTP/1.0\r\nHost: localhost\r\n\r\n";
	const size_t first = slowly ? 20 : strlen(request);

	if (send(fd, request, first, MSG_NOSIGNAL) == -1)
		return false;
	if (!slowly)
		return true;
	dprintf(STDOUT_FILENO, "waiting\n");
	getchar();
	return send(fd, request + first, strlen(request + first),
		   MSG_NOSIGNAL) != -1;
}

/* Returns the body, or NULL. */
static const char *
exchange(char answer[ANSWER_SIZE], bool slowly)
{
	const struct timeval limit = { .tv_sec = DEADLINE };
	const int fd = socket(server.any.sa_family, server.type, 0);
	size_t used = 0;
	ssize_t got = -1;

	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit));
	if (connect(fd, &server.any, server.length) == 0 &&
	    request_send(fd, slowly))
		do
			used += (got = read(fd, answer + used,
				     ANSWER_SIZE - 1 - used)) > 0 ?
			    (size_t)got :
			    0;
		while (got > 0 && server.type == SOCK_STREAM);
	fd_close(fd);
	answer[used] = '\0';

	const char *body = strstr(answer, "\r\n\r\n");

	if (got != -1)
		errno = EBADMSG;
	return got != -1 && body != NULL &&
		strncmp(answer + 8, " 200", 4) == 0 ?
	    body + 4 :
	    NULL;
}

static void *
client_run(void *context)
{
	struct tally *tally = context;
	char answer[ANSWER_SIZE];

	while (!stopping) {
		const msec_t began = clock_now();
		const char *body = exchange(answer, false);

		if (clock_now() - began > tally->worst)
			tally->worst = clock_now() - began;
		if (body == NULL && tally->failed++ == 0)
			warn("a request failed");
		if (body != NULL && log_fd != -1)
			dprintf(log_fd, "%s", body);
		tally->done++;
		usleep(500); /* or the ports would run out */
	}
	return NULL;
}

static int
load_run(void)
{
	const struct timespec longest = { .tv_sec = 300 };
	struct tally tallies[CLIENTS] = { 0 }, sum = { 0 };
	sigset_t term;

	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &term, NULL);
	for (int i = 0; i < CLIENTS; i++)
		if (pthread_create(&tallies[i].thread, NULL, client_run,
			&tallies[i]) != 0)
			errx(2, "cannot start a client");
	sigtimedwait(&term, NULL, &longest);
	stopping = true;
	for (int i = 0; i < CLIENTS; i++) {
		pthread_join(tallies[i].thread, NULL);
		sum.done += tallies[i].done;
		sum.failed += tallies[i].failed;
		sum.worst =
		    tallies[i].worst > sum.worst ? tallies[i].worst : sum.worst;
	}
	printf("%ld requests, %ld failed, worst %lld ms\n", sum.done,
	    sum.failed, (long long)sum.worst);
	return sum.done == 0 || sum.failed > 0;
}

int
main(int argc, char *argv[])
{
	char answer[ANSWER_SIZE];

	if (argc < 3 || address_parse(argv[2], &server) != NULL)
		errx(2, "usage: client get|slow|run ADDRESS [LOG]");
	if (argc > 3 &&
	    (log_fd = open(argv[3], O_WRONLY | O_CREAT | O_APPEND, 0666)) == -1)
		err(2, "%s", argv[3]);
	if (strcmp(argv[1], "run") == 0)
		return load_run();

	const char *body = exchange(answer, strcmp(argv[1], "slow") == 0);

	if (body == NULL)
		err(1, "%s", argv[2]);
	fputs(body, stdout);
	return 0;
}
