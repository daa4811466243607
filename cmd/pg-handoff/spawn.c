/* Starting a generation, or a readiness probe, under pg-shell-guard. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/exec.h"
#include "base/fd.h"
#include "base/msg.h"
#include "handoff.h"

static noreturn void
child_fail(const char *action)
{
	msg_warn("cannot %s: %m", action);
	_exit(EXIT_WRAPPER);
}

/* A server starts clean, however we were started: a script's & ignores INT. */
static void
child_prepare(const struct handoff *h, unsigned number)
{
	sigset_t none;

	for (int signo = 1; signo < NSIG; signo++)
		signal(signo, SIG_DFL);
	sigemptyset(&none);
	if (setsid() == -1 || sigprocmask(SIG_SETMASK, &none, NULL) == -1)
		child_fail("start a session");
	if (chdir(h->attempt.release.program.directory) == -1)
		child_fail("enter the working directory");
	if (setenv("PWD", h->attempt.release.program.directory, 1) == -1 ||
	    exec_setenv_number("PG_GENERATION", number) == -1)
		child_fail("set the environment");
}

static noreturn void
guard_exec(const struct handoff *h, char *const options[],
    char *const operands[])
{
	size_t count = 0, used = 0;

	for (char *const *word = options; *word != NULL; word++)
		count++;
	for (char *const *word = operands; *word != NULL; word++)
		count++;

	char *argv[count + 4], owner[32];

	snprintf(owner, sizeof(owner), "--owner=%d", h->pid);
	argv[used++] = "pg-shell-guard";
	argv[used++] = "--quiet";
	argv[used++] = owner;
	while (*options != NULL)
		argv[used++] = *options++;
	while ((argv[used++] = *operands++) != NULL)
		continue;
	_exit(exec_command(h->guard, argv, environ));
}

static noreturn void
generation_exec(struct handoff *h, unsigned number, const char *notify,
    int channel)
{
	const struct options *opt = &h->opt;
	const int channel_at = opt->cooperative ?
	    SOCKETS_FIRST + (int)h->sockets.slots.count :
	    opt->ready_fd;
	char *file = h->attempt.release.program.file, name[JOB_NAME_MAX + 8],
	     stop[32], grace[40] = "--grace=inf";

	child_prepare(h, number);
	unsetenv("PG_CONTROL_FD");
	if (sockets_export(&h->sockets, opt->sockets.dialects, channel,
		channel_at) == -1 ||
	    setenv("NOTIFY_SOCKET", notify, 1) == -1 ||
	    (opt->cooperative &&
		exec_setenv_number("PG_CONTROL_FD", channel_at) == -1) ||
	    ((opt->sockets.dialects & EXPORT_SERVER_STARTER) &&
		exec_setenv_number("SERVER_STARTER_GENERATION", number) == -1))
		child_fail("pass the sockets on");
	snprintf(name, sizeof(name), "--name=%.50s.%u", strrchr(file, '/') + 1,
	    number);
	snprintf(stop, sizeof(stop), "--signal=%d", opt->signal);
	if (opt->grace != NEVER)
		snprintf(grace, sizeof(grace), "--grace=%lldms",
		    (long long)opt->grace);
	/* A leak is how a server that has gone into the background shows. */
	guard_exec(h,
	    (char *[]){ name, stop, grace, "--leader-first", "--linger=200ms",
		"--fail-on-leak", "--", file, NULL },
	    opt->command + 1);
}

/* Ours is ends[0], and never blocks. */
static int
channel_open(const struct options *opt, int ends[2])
{
	if (!opt->cooperative && opt->readiness != READY_FD)
		return 0;
	if ((opt->cooperative ?
		    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) :
		    pipe2(ends, O_CLOEXEC)) == -1)
		return -1;
	return fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

struct generation *
spawn_generation(struct handoff *h)
{
	struct generation *generation = calloc(1, sizeof(*generation));
	int ends[2] = { -1, -1 };
	char notify[ADDRESS_SIZE];

	if (generation == NULL)
		return NULL;
	generation->number = h->started + 1;
	generation->pid = -1;
	if ((generation->notify_fd = notify_open(notify)) != -1 &&
	    channel_open(&h->opt, ends) == 0 && (generation->pid = fork()) == 0)
		generation_exec(h, generation->number, notify, ends[1]);
	generation->channel.fd = ends[0];
	fd_close(ends[1]);
	if (generation->pid == -1) {
		generation_free(generation);
		return NULL;
	}
	h->started++;
	generation->started = clock_now();
	generation->stop_at = generation->kill_at = NEVER;
	TAILQ_INSERT_TAIL(&h->generations, generation, link);
	return generation;
}

pid_t
spawn_probe(struct handoff *h)
{
	struct proc server;

	if (!generation_command(h->successor, &server))
		return -1;

	pid_t pid = fork();

	if (pid != 0)
		return pid;
	child_prepare(h, h->successor->number);
	unsetenv("NOTIFY_SOCKET");
	if (exec_setenv_number("PG_SERVER_PID", server.pid) == -1)
		child_fail("set the environment");
	guard_exec(h,
	    (char *[]){ "--grace=0", "--linger=0", "-c",
		(char *)h->opt.ready_script, NULL },
	    (char *[]){ NULL });
}
