/*
 * reply WAIT BODY: answers each request on descriptor 3 with BODY, until TERM.
 * WAIT is the call that it waits in: accept, poll, select or epoll.  With
 * "once" it answers one and exits 0, or exits 1 when PG_CONTROL_FD has a line.
 *
 * reply bind ADDRESS BODY: the plainest of servers.  It binds the address for
 * itself, and has no handler for TERM.
 */
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>

#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/address.h"

enum { LISTENER = 3 };

static volatile sig_atomic_t stopping;

static void
stop(int signo)
{
	stopping = signo;
	alarm(1); /* TERM may come just before a call that blocks */
}

static bool
request_answer(int listener, const char *body)
{
	struct sockaddr_storage peer;
	socklen_t length = sizeof(peer);
	char request[1024], answer[1024];
	const size_t size = (size_t)snprintf(answer, sizeof(answer),
	    "HTTP/1.0 200 OK\r\n\r\n%.900s\n", body);
	int type = 0;

	getsockopt(listener, SOL_SOCKET, SO_TYPE, &type,
	    &(socklen_t){ sizeof(type) });
	if (type == SOCK_DGRAM)
		return recvfrom(listener, request, sizeof(request), 0,
			   (struct sockaddr *)&peer, &length) != -1 &&
		    sendto(listener, answer, size, 0, (struct sockaddr *)&peer,
			length) != -1;

	const int fd = accept(listener, nullptr, nullptr);

	if (fd == -1)
		return false;
	(void)!TEMP_FAILURE_RETRY(read(fd, request, sizeof(request)));
	send(fd, answer, size, MSG_NOSIGNAL);
	close(fd);
	return true;
}

static int
once(const char *body)
{
	struct pollfd fds[] = { { LISTENER, POLLIN, 0 },
		{ atoi(getenv("PG_CONTROL_FD") ?: "-1"), POLLIN, 0 } };

	while (!stopping && poll(fds, 2, -1) > 0 && fds[1].revents == 0)
		if (request_answer(LISTENER, body))
			return 0;
	return 1;
}

[[noreturn]] static void
bind_and_serve(const char *text, const char *body)
{
	struct address address;

	if (address_parse(text, &address) != nullptr)
		errx(2, "not an address: %s", text);

	const int fd = socket(address.any.sa_family, address.type, 0);
	const int stream = address.type == SOCK_STREAM;

	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &stream, sizeof(stream));
	if (bind(fd, &address.any, address.length) == -1 ||
	    (stream && listen(fd, SOMAXCONN) == -1))
		err(1, "%s", text);
	while (request_answer(fd, body) || errno != EINVAL)
		continue;
	err(1, "%s", text);
}

int
main(int argc, char *argv[])
{
	const struct sigaction action = { .sa_handler = stop };
	struct epoll_event event = { .events = EPOLLIN };
	const int epoll = epoll_create1(0);
	fd_set set;

	if (argc == 4 && strcmp(argv[1], "bind") == 0)
		bind_and_serve(argv[2], argv[3]);
	if (argc != 3)
		errx(2, "usage: reply accept|poll|select|epoll|once BODY");
	sigaction(SIGTERM, &action, nullptr);
	sigaction(SIGALRM, &action, nullptr);
	if (strcmp(argv[1], "once") == 0)
		return once(argv[2]);
	if (strcmp(argv[1], "epoll") == 0)
		epoll_ctl(epoll, EPOLL_CTL_ADD, LISTENER, &event);
	while (!stopping) {
		FD_ZERO(&set);
		FD_SET(LISTENER, &set);
		if (strcmp(argv[1], "poll") == 0)
			poll(&(struct pollfd){ LISTENER, POLLIN, 0 }, 1, -1);
		else if (strcmp(argv[1], "select") == 0)
			select(LISTENER + 1, &set, nullptr, nullptr, nullptr);
		else if (strcmp(argv[1], "epoll") == 0)
			epoll_wait(epoll, &event, 1, -1);
		if (!stopping)
			request_answer(LISTENER, argv[2]);
	}
	return 0;
}
