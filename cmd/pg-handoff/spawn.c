#include <sys/param.h>
#include <sys/wait.h>

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/exec.h"
#include "base/fd.h"
#include "base/msg.h"
#include "spawn.h"

struct words {
	char **at;
	size_t count;
};

void
spawner_init(struct spawner *spawner, const struct launch *launch,
    struct service *service)
{
	char self[PATH_MAX], here[PATH_MAX];

	spawner->launch = launch;
	spawner->service = service;
	TAILQ_INIT(&spawner->generations);
	if ((proc_program(getpid(), self, sizeof(self)) == -1 ||
		!path_search(spawner->guard, dirname(self),
		    "./pg-shell-guard")) &&
	    !path_search(spawner->guard, getcwd(here, sizeof(here)) ?: "/",
		"pg-shell-guard"))
		msg_die(EXIT_WRAPPER,
		    "cannot find pg-shell-guard beside pg-handoff or on PATH; install it there");
}

[[noreturn]] static void
child_fail(const char *action)
{
	msg_warn("cannot %s: %m", action);
	_exit(EXIT_WRAPPER);
}

static void
word_push(struct words *words, char *word)
{
	if (word == nullptr || ARRAY_PUSH(words, word) == -1)
		child_fail("make the command line");
}

[[gnu::format(printf, 2, 3)]] static void
word_add(struct words *words, const char *format, ...)
{
	va_list args;
	char *word;

	va_start(args, format);
	word_push(words, vasprintf(&word, format, args) == -1 ? nullptr : word);
	va_end(args);
}

/*
 * A server starts clean, however we were started: a script's & ignores INT.
 * Returns the start of the guard's command line.
 */
static struct words
child_prepare(const struct release *release, unsigned number, pid_t parent,
    int news, int first_free)
{
	struct words words = {};
	sigset_t none;

	for (int signo = 1; signo < NSIG; signo++)
		signal(signo, SIG_DFL);
	sigemptyset(&none);
	if (setsid() == -1 || sigprocmask(SIG_SETMASK, &none, nullptr) == -1)
		child_fail("start a session");
	if (chdir(release->directory) == -1)
		child_fail("enter the working directory");
	if (setenv("PWD", release->directory, 1) == -1 ||
	    exec_setenv_number("PG_GENERATION", number) == -1)
		child_fail("set the environment");
	if (news >= first_free ?
		fcntl(news, F_SETFD, 0) == -1 :
		(news = fcntl(news, F_DUPFD, first_free)) == -1)
		child_fail("pass a descriptor on");
	word_add(&words, "pg-shell-guard");
	word_add(&words, "--quiet");
	word_add(&words, "--owner=%d", parent);
	word_add(&words, "--status-fd=%d", news);
	return words;
}

[[noreturn]] static void
guard_exec(const struct spawner *spawner, struct words *words)
{
	if (ARRAY_PUSH(words, nullptr) == -1)
		child_fail("make the command line");
	_exit(exec_command(spawner->guard, words->at, environ));
}

/* The generation's own lanes fill the gaps among the shared sockets. */
static int
sockets_pass(const struct spawner *spawner, unsigned number, int channel,
    int channel_at)
{
	struct service *service = spawner->service;

	if (service->binds_itself && channel == -1)
		return 0;
	if (service->binds_itself)
		return channel == channel_at ? fcntl(channel, F_SETFD, 0) :
					       dup2(channel, channel_at);
	ARRAY_FOREACH(slot, &service->sockets.slots) {
		const struct port *port =
		    lanes_find(&service->lanes, &slot->address);

		if (slot->fd == -1)
			slot->fd = port_lane(port, number)->fd;
	}
	return sockets_export(&service->sockets, spawner->launch->dialects,
	    channel, channel_at);
}

[[noreturn]] static void
generation_exec(const struct spawner *spawner, const struct release *release,
    const struct generation *generation, pid_t parent, int news, int channel)
{
	const struct launch *launch = spawner->launch;
	const unsigned number = generation->number;
	const int end = SOCKETS_FIRST +
	    (int)spawner->service->sockets.slots.count,
		  channel_at = launch->ready_fd ?: end;
	struct words words =
	    child_prepare(release, number, parent, news, channel_at + 1);

	unsetenv("PG_CONTROL_FD");
	if (sockets_pass(spawner, number, channel, channel_at) == -1 ||
	    setenv("NOTIFY_SOCKET", generation->notify.name, 1) == -1 ||
	    (launch->cooperative &&
		exec_setenv_number("PG_CONTROL_FD", channel_at) == -1) ||
	    ((launch->dialects & EXPORT_SERVER_STARTER) &&
		exec_setenv_number("SERVER_STARTER_GENERATION", number) == -1))
		child_fail("pass the sockets on");
	word_add(&words, "--name=%.*s.%u", LAUNCH_NAME_MAX,
	    launch->name ?: strrchr(release->file, '/') + 1, number);
	word_add(&words, "--signal=%d", launch->signal);
	word_add(&words,
	    launch->grace == NEVER ? "--grace=inf" : "--grace=%lldms",
	    (long long)launch->grace);
	word_add(&words, "--leader-first");
	/* A leak is how a server that has gone into the background shows. */
	word_add(&words, "--linger=200ms");
	word_add(&words, "--fail-on-leak");
	word_add(&words, "--");
	word_add(&words, "%s", release_file(release));
	for (int i = 0; launch->command[i + 1] != nullptr; i++)
		word_push(&words,
		    release_argument(release, launch->command + 1, i));
	guard_exec(spawner, &words);
}

/*
 * Forks, and sets the trap.  Returns 0 in the child, which gets its end of the
 * guard's status socket in news; and in the parent a pid, or -1.
 */
static pid_t
guard_fork(struct spawner *spawner, struct generation *generation,
    enum trap_kind trap, int *news)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == -1)
		return -1;
	const pid_t pid = fork();

	fd_close(ends[pid != 0]);
	*news = ends[1];
	if (pid == 0 && trap != TRAP_NONE && trap_install(trap, ends[1]) == -1)
		_exit(EXIT_WRAPPER);
	if (pid == 0)
		return 0;
	generation->news.fd = ends[0];
	if (pid == -1)
		return -1;
	if ((trap != TRAP_NONE &&
		(generation->binder.trap = trap_receive(pid, ends[0])) == -1) ||
	    fcntl(ends[0], F_SETFL, O_NONBLOCK) == -1) {
		/* Until it is gone, it keeps our sockets' paths in use. */
		kill(pid, SIGKILL);
		waitpid(pid, nullptr, 0);
		return -1;
	}
	/* It is our child, so its pid is its own for as long as we use this. */
	generation->guard = generation->binder.guard =
	    (struct proc){ .pid = pid, .start = INT64_MAX, .threads = 1 };
	TAILQ_INSERT_TAIL(&spawner->generations, generation, link);
	return pid;
}

/* Ours is ends[0], and never blocks. */
static int
channel_open(const struct launch *launch, int ends[2])
{
	if (!launch->cooperative && launch->ready_fd == 0)
		return 0;
	if ((launch->cooperative ?
		    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) :
		    pipe2(ends, O_CLOEXEC)) == -1)
		return -1;
	return fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

static struct generation *
spawn_fail(struct generation *generation)
{
	const int error = errno;

	generation_free(generation);
	errno = error;
	return nullptr;
}

struct generation *
spawn_generation(struct spawner *spawner, const struct release *release)
{
	struct generation *generation = generation_new();
	struct lanes *lanes = &spawner->service->lanes;
	const pid_t parent = getpid();
	int channel[2] = { -1, -1 }, news;
	pid_t pid = -1;

	if (generation == nullptr)
		return nullptr;
	generation->number = generation->binder.generation =
	    spawner->started + 1;
	generation->grace = stop_longest(spawner->launch->grace);
	if (lanes_open(lanes, generation->number) == 0 &&
	    notify_open(&generation->notify) == 0 &&
	    channel_open(spawner->launch, channel) == 0 &&
	    (pid = guard_fork(spawner, generation,
		 spawner->service->binds_itself ? TRAP_SERVER : TRAP_NONE,
		 &news)) == 0)
		generation_exec(spawner, release, generation, parent, news,
		    channel[1]);
	generation->channel.reader.fd = channel[0];
	fd_close(channel[1]);
	if (pid == -1) {
		lanes_release(lanes, generation->number);
		return spawn_fail(generation);
	}
	spawner->started++;
	return generation;
}

struct generation *
spawn_probe(struct spawner *spawner, const struct release *release,
    const struct generation *server, const char *script, enum trap_kind trap)
{
	struct generation *probe = generation_new();
	const pid_t parent = getpid();
	int news;

	if (probe == nullptr)
		return nullptr;
	probe->grace = STOP_REACTION;
	const pid_t pid = guard_fork(spawner, probe, trap, &news);

	if (pid != 0)
		return pid != -1 ? probe : spawn_fail(probe);
	struct words words =
	    child_prepare(release, server->number, parent, news, SOCKETS_FIRST);

	unsetenv("NOTIFY_SOCKET");
	if (exec_setenv_number("PG_SERVER_PID", server->command.pid) == -1)
		child_fail("set the environment");
	word_add(&words, "--grace=0");
	word_add(&words, "--linger=0");
	word_add(&words, "-c");
	word_add(&words, "%s", script);
	guard_exec(spawner, &words);
}
