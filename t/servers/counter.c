/*
 * An example server for pg-handoff --cooperative.  Each request gets the next
 * number.  The count lives in memory, and in the file "count" between owners.
 *
 *	pg-handoff -S ctl -l 8080 --cooperative --lock count counter
 */
#include <sys/file.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LISTENER = 3 };

static int control, store = -1;
static long count;

/* Another generation may have counted since we last did: always reload. */
static void
store_take(void)
{
	char text[32] = "";

	if ((store = open("count", O_RDWR | O_CREAT, 0666)) == -1 ||
	    flock(store, LOCK_EX | LOCK_NB) == -1 ||
	    read(store, text, sizeof(text) - 1) == -1)
		err(1, "count");
	count = atol(text);
}

static void
store_yield(void)
{
	if (store != -1 &&
	    (lseek(store, 0, SEEK_SET) == -1 ||
		dprintf(store, "%ld\n", count) < 0 || close(store) == -1))
		err(1, "count");
	store = -1;
}

static void
request_answer(void)
{
	const int fd = accept(LISTENER, nullptr, nullptr);
	char request[1024];

	if (fd == -1)
		return;
	if (read(fd, request, sizeof(request)) > 0)
		dprintf(fd, "HTTP/1.0 200 OK\r\n\r\n%ld\n", ++count);
	close(fd);
}

/* Returns the descriptor to accept on from now, or -1. */
static int
order_follow(const char *order)
{
	if (strcmp(order, "begin\n") == 0 || strcmp(order, "resume\n") == 0) {
		if (store == -1)
			store_take();
		dprintf(control, order[0] == 'b' ? "ready\n" : "resumed\n");
		return LISTENER;
	}
	if (strcmp(order, "drain\n") == 0)
		dprintf(control,
		    "drained\n"); /* no request is ever left open */
	else if (strcmp(order, "seal\n") == 0) {
		store_yield();
		dprintf(control, "sealed\n");
	} else if (strcmp(order, "commit\n") == 0)
		exit(0);
	return -1;
}

int
main(void)
{
	const char *number = getenv("PG_CONTROL_FD");
	FILE *orders =
	    number != nullptr ? fdopen(control = atoi(number), "r") : nullptr;
	char order[32];
	sigset_t term;

	if (orders == nullptr)
		errx(2, "run this under pg-handoff --cooperative");
	setvbuf(orders, nullptr, _IONBF,
	    0); /* poll(2) cannot see into a buffer */
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, nullptr);

	struct pollfd fds[] = { { signalfd(-1, &term, 0), POLLIN, 0 },
		{ control, POLLIN, 0 }, { -1, POLLIN, 0 } };

	dprintf(control, "hello\n");
	while (poll(fds, 3, -1) > 0 && fds[0].revents == 0) {
		if (fds[1].revents == 0)
			request_answer();
		else if (fgets(order, sizeof(order), orders) != nullptr)
			fds[2].fd = order_follow(order);
		else
			break;
	}
	store_yield();
	fclose(orders);
	return 0;
}
