/*
 * member MODE [ARG]: a process that is hard to contain.  Once in place, it
 * prints its pid.  It runs until stdout has no reader, or for five minutes.
 */
#include <sys/prctl.h>

#include <err.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"

static const char *argument = "";
static msec_t end;

static void
announce(pid_t pid)
{
	dprintf(STDOUT_FILENO, "%d\n", pid);
}

static void
rest(msec_t until)
{
	struct pollfd out = { .fd = STDOUT_FILENO };

	if (poll(&out, 1, clock_timeout(until)) == 1 || clock_passed(end))
		_exit(0);
}

static void
hold(void)
{
	announce(getpid());
	for (;;)
		rest(end);
}

static void
detach(void)
{
	if (fork() > 0)
		_exit(0);
}

static void
daemonize(void)
{
	int placed[2];
	char none;

	/* The caller goes on only when the daemon is there to be signalled. */
	if (pipe(placed) == -1)
		err(1, "pipe");
	if (fork() > 0) {
		close(placed[1]);
		_exit((int)read(placed[0], &none, 1));
	}
	setsid();
	detach();
	close(placed[0]);
	close(placed[1]);
	hold();
}

static void
suspend(void)
{
	pid_t pid = fork();

	if (pid == 0)
		for (;;)
			rest(end);
	kill(pid, SIGSTOP);
	announce(pid);
}

/* With an argument, each generation takes a new session. */
static void
hop(void)
{
	for (int count = 0;; count++) {
		detach();
		if (argument[0] != '\0')
			setsid();
		if (count == 3)
			announce(getpid());
		rest(clock_after(1));
	}
}

static void *
thread_fork(void *unused)
{
	if (fork() == 0)
		hold();
	for (;;)
		rest(end);
	return unused;
}

static void
from_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, nullptr, thread_fork, nullptr);
	pthread_join(thread, nullptr);
}

static void *
thread_outlive(void *main_thread)
{
	pthread_join(*(pthread_t *)main_thread, nullptr);
	hold();
	return nullptr;
}

static void
headless(void)
{
	static pthread_t self, thread;

	self = pthread_self();
	pthread_create(&thread, nullptr, thread_outlive, &self);
	pthread_exit(nullptr);
}

/* Forks as fast as it can.  Only ever run it under a process limit. */
static void
bomb(void)
{
	signal(SIGTERM, SIG_IGN);
	signal(SIGCHLD, SIG_IGN);
	for (bool first = true, told = false; !clock_passed(end);) {
		pid_t pid = fork();

		if (pid == 0) {
			first = false;
			setsid();
		} else if (pid == -1 && first && !told) {
			announce(getpid());
			told = true;
		} else if (pid == -1)
			rest(clock_after(1));
	}
}

/* Exits as soon as anything connects to descriptor 3. */
static void
touchy(void)
{
	struct pollfd listener = { .fd = 3, .events = POLLIN };

	announce(getpid());
	poll(&listener, 1, clock_timeout(end));
}

static void
rename_self(void)
{
	prctl(PR_SET_NAME, argument);
	hold();
}

static void
change_user(void)
{
	if (setuid((uid_t)atoi(argument)) == -1)
		err(1, "setuid");
	hold();
}

int
main(int argc, char *argv[])
{
	static const struct {
		const char *name;
		void (*run)(void);
	} modes[] = { { "hold", hold }, { "daemon", daemonize },
		{ "stopped", suspend }, { "hop", hop },
		{ "thread", from_thread }, { "headless", headless },
		{ "bomb", bomb }, { "touchy", touchy }, { "name", rename_self },
		{ "user", change_user } };

	end = clock_after(300 * SECOND);
	if (argc > 2)
		argument = argv[2];
	for (size_t i = 0; argc > 1 && i < LENGTH(modes); i++)
		if (strcmp(argv[1], modes[i].name) == 0) {
			modes[i].run();
			return 0;
		}
	errx(2, "usage: member MODE [ARG]");
}
