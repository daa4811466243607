/*
 * Clients with a deadline on every request, so that an unanswered one counts.
 *
 *   client get ADDRESS        one request; prints the body of the answer
 *   client slow ADDRESS       the same, held half sent until stdin has a line
 *   client run ADDRESS [LOG]  requests until TERM, or for half an hour; the
 *                             bodies go to LOG, and a summary to stdout
 *
 * These options may come before the verb:
 *
 *   -c COUNT  so many clients at once (3)
 *   -k        keep a connection for as long as the server does
 *   -l LINE   speak no HTTP: send this line, and take one line for the answer
 *   -n COUNT  each client stops after so many requests
 *   -p USEC   the pause between requests (500)
 *   -u PATH   what to ask for (/)
 */
#include <sys/time.h>

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/address.h"
#include "base/clock.h"
#include "base/fd.h"

enum { CLIENTS_MAX = 64, DEADLINE = 20, LONGEST_RUN = 1800, TEXT_SIZE = 4096 };

static struct address server;
static char request[TEXT_SIZE];
static const char *line;
static bool keep_alive;
static int clients = 3, pause_usec = 500, log_fd = -1;
static long limit = -1;
static atomic_bool stopping;

struct client {
	pthread_t thread;
	int fd;
	char answer[TEXT_SIZE];
	long done, failed;
	msec_t worst;
};

static void
hang_up(struct client *client)
{
	if (client->fd != -1)
		fd_close(client->fd);
	client->fd = -1;
}

/* As a browser does, it notices that the server has closed an idle one. */
static bool
connection_get(struct client *client)
{
	const struct timeval wait = { .tv_sec = DEADLINE };

	if (client->fd != -1 &&
	    poll(&(struct pollfd){ client->fd, POLLIN, 0 }, 1, 0) == 0)
		return true;
	hang_up(client);
	client->fd = socket(server.any.sa_family, server.type, 0);
	setsockopt(client->fd, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof(wait));
	setsockopt(client->fd, SOL_SOCKET, SO_RCVTIMEO, &wait, sizeof(wait));
	return connect(client->fd, &server.any, server.length) == 0;
}

static bool
request_send(int fd, bool slowly)
{
	const size_t first = strlen(request) / (slowly ? 2 : 1);

	if (send(fd, request, first, MSG_NOSIGNAL) == -1)
		return false;
	if (!slowly)
		return true;
	dprintf(STDOUT_FILENO, "waiting\n");
	getchar();
	return send(fd, request + first, strlen(request + first),
		   MSG_NOSIGNAL) != -1;
}

/* Whether nothing more is to come, though the connection is still open. */
static bool
answer_is_whole(const char *answer)
{
	static const char header[] = "\r\nContent-Length:";
	const char *body = strstr(answer, "\r\n\r\n");
	const char *length = strcasestr(answer, header);

	if (server.type == SOCK_DGRAM)
		return true;
	if (line != nullptr)
		return strchr(answer, '\n') != nullptr;
	return keep_alive && body != nullptr && length != nullptr &&
	    strlen(body + 4) >= strtoul(length + strlen(header), nullptr, 10);
}

static bool
answer_read(struct client *client)
{
	size_t used = 0;
	ssize_t got;

	do {
		got = read(client->fd, client->answer + used,
		    TEXT_SIZE - 1 - used);
		if (got == -1)
			return false;
		client->answer[used += (size_t)got] = '\0';
	} while (got > 0 && !answer_is_whole(client->answer));
	return true;
}

/* Returns the body of a good answer, or null. */
static const char *
answer_body(const char *answer)
{
	const char *body = strstr(answer, "\r\n\r\n");

	errno = EBADMSG;
	if (line != nullptr)
		return strchr(answer, '\n') != nullptr ? answer : nullptr;
	if (body == nullptr || strncmp(answer + 8, " 200", 4) != 0 ||
	    (keep_alive && !answer_is_whole(answer)))
		return nullptr;
	return body + 4;
}

/* Returns the body, or null. */
static const char *
exchange(struct client *client, bool slowly)
{
	const char *body = nullptr;

	client->answer[0] = '\0';
	if (connection_get(client) && request_send(client->fd, slowly) &&
	    answer_read(client))
		body = answer_body(client->answer);
	if (body == nullptr || !keep_alive ||
	    strcasestr(client->answer, "\r\nConnection: close") != nullptr)
		hang_up(client);
	return body;
}

static void
failure_report(const struct client *client)
{
	warn("a request failed, with the answer '%.*s'",
	    (int)strcspn(client->answer, "\r\n"), client->answer);
}

static void *
client_run(void *context)
{
	struct client *client = context;

	while (!stopping && client->done != limit) {
		const msec_t began = clock_now();
		const char *body = exchange(client, false);

		if (clock_now() - began > client->worst)
			client->worst = clock_now() - began;
		if (body == nullptr && client->failed++ == 0)
			failure_report(client);
		if (body != nullptr && log_fd != -1)
			dprintf(log_fd, "%s", body);
		client->done++;
		if (pause_usec > 0)
			usleep((useconds_t)pause_usec);
	}
	return nullptr;
}

static void
stop(int signo)
{
	stopping = signo != 0;
}

static int
load_run(void)
{
	static struct client all[CLIENTS_MAX], sum;
	sigset_t signals;

	/* The clients block these, so that no request is interrupted. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGALRM);
	pthread_sigmask(SIG_BLOCK, &signals, nullptr);
	for (struct client *each = all; each < all + clients; each++) {
		each->fd = -1;
		if (pthread_create(&each->thread, nullptr, client_run, each) !=
		    0)
			errx(2, "cannot start a client");
	}
	signal(SIGTERM, stop);
	signal(SIGALRM, stop);
	pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
	alarm(LONGEST_RUN);
	for (struct client *each = all; each < all + clients; each++) {
		pthread_join(each->thread, nullptr);
		sum.done += each->done;
		sum.failed += each->failed;
		sum.worst = each->worst > sum.worst ? each->worst : sum.worst;
	}
	printf("%ld requests, %ld failed, worst %lld ms\n", sum.done,
	    sum.failed, (long long)sum.worst);
	return sum.done == 0 || sum.failed > 0;
}

static void
options_read(int argc, char *argv[])
{
	const char *path = "/";

	for (int option; (option = getopt(argc, argv, "+c:kl:n:p:u:")) != -1;)
		if (option == 'c')
			clients = atoi(optarg);
		else if (option == 'k')
			keep_alive = true;
		else if (option == 'l')
			line = optarg;
		else if (option == 'n')
			limit = atol(optarg);
		else if (option == 'p')
			pause_usec = atoi(optarg);
		else if (option == 'u')
			path = optarg;
		else
			exit(2);
	if (line != nullptr)
		snprintf(request, sizeof(request), "%s\r\n", line);
	else
		snprintf(request, sizeof(request),
		    "GET %s HTTP/1.%d\r\nHost: localhost\r\n\r\n", path,
		    keep_alive);
}

int
main(int argc, char *argv[])
{
	struct client client = { .fd = -1 };

	options_read(argc, argv);
	argc -= optind;
	argv += optind;
	if (argc < 2 || clients > CLIENTS_MAX ||
	    address_parse(argv[1], &server) != nullptr)
		errx(2, "usage: client [OPTION...] get|slow|run ADDRESS [LOG]");
	if (argc > 2 &&
	    (log_fd = open(argv[2], O_WRONLY | O_CREAT | O_APPEND, 0666)) == -1)
		err(2, "%s", argv[2]);
	if (strcmp(argv[0], "run") == 0)
		return load_run();

	const char *body = exchange(&client, strcmp(argv[0], "slow") == 0);

	if (body == nullptr) {
		failure_report(&client);
		return 1;
	}
	fputs(body, stdout);
	return 0;
}
