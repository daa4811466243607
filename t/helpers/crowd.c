/*
 * crowd SHAPE COUNT: makes idle processes, threads or sockets, prints its pid
 * when all are in place, and stays.
 *
 *	flat		children in its own group
 *	sessions	children, each in a session of its own
 *	mixed		sessions of five processes, as on a busy host
 *	deep		a chain, each the child of the last
 *	threads		threads
 *	sockets		connected TCP sockets on loopback
 */
#include <sys/socket.h>

#include <netinet/in.h>

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SOCKETS_EACH = 500 };

[[noreturn]] static void
idle(void)
{
	for (;;)
		pause();
}

static bool
child_start(void)
{
	pid_t pid = fork();

	if (pid == -1)
		err(1, "fork");
	return pid == 0;
}

static void *
thread_idle(void *)
{
	idle();
}

static void
threads_make(int count)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	while (count-- > 0)
		if (pthread_create(&thread, &small, thread_idle, nullptr) != 0)
			errx(1, "cannot start a thread");
}

static void
sockets_make(int count)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *any = (struct sockaddr *)&address;
	socklen_t length = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	if (bind(listener, any, length) == -1 || listen(listener, 8) == -1 ||
	    getsockname(listener, any, &length) == -1)
		err(1, "listen");
	for (; count > 0; count -= 2)
		if (connect(socket(AF_INET, SOCK_STREAM, 0), any, length) ==
			-1 ||
		    accept(listener, nullptr, nullptr) == -1)
			err(1, "connect");
	close(listener);
}

/* Each link is a new program: a chain of bare forks costs the kernel dearly. */
static void
chain_extend(int count, const char *top)
{
	char left[16], self[16];

	snprintf(left, sizeof(left), "%d", count - 1);
	snprintf(self, sizeof(self), "%d", getpid());
	if (count <= 1)
		dprintf(STDOUT_FILENO, "%s\n", top != nullptr ? top : self);
	else if (child_start()) {
		execlp("crowd", "crowd", "deep", left,
		    top != nullptr ? top : self, nullptr);
		err(1, "crowd");
	}
}

static void
children_make(const char *shape, int count)
{
	const bool mixed = strcmp(shape, "mixed") == 0,
		   sockets = strcmp(shape, "sockets") == 0;
	int placed[2];
	char none;

	if (pipe(placed) == -1)
		err(1, "pipe");
	for (; count > 0; count -= mixed ? 5 : sockets ? SOCKETS_EACH : 1) {
		if (!child_start())
			continue;
		close(placed[0]);
		if (mixed || strcmp(shape, "sessions") == 0)
			setsid();
		for (int i = 0; mixed && i < 4 && !child_start(); i++)
			continue;
		if (sockets)
			sockets_make(SOCKETS_EACH);
		close(placed[1]);
		idle();
	}
	close(placed[1]);
	(void)!read(placed[0], &none, 1);
}

int
main(int argc, char *argv[])
{
	if (argc < 3)
		errx(2, "usage: crowd SHAPE COUNT");
	if (strcmp(argv[1], "deep") == 0) {
		chain_extend(atoi(argv[2]), argv[3]);
		idle();
	}
	if (strcmp(argv[1], "threads") == 0)
		threads_make(atoi(argv[2]));
	else
		children_make(argv[1], atoi(argv[2]));
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	idle();
}
