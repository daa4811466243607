/* pg-handoff: replace a running server without refusing a connection, or roll back. */
#include <bsd/libutil.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "handoff.h"
#include "msg.h"
#include "sig.h"

static int
sockets_hold(struct handoff *h)
{
	const struct options *opt = &h->opt;

	if (sockets_gather(&h->sockets, &opt->sockets) == 0) {
		const int end = SOCKETS_FIRST + (int)h->sockets.slots.count;

		if (opt->readiness == READY_FD && opt->ready_fd < end)
			sockets_fail(&h->sockets, "--ready fd:%d is taken by a socket; use %d or more", opt->ready_fd, end);
		else if (sockets_adjust(&h->sockets, &opt->sockets) == 0)
			return 0;
	}
	msg_warn("%s", h->sockets.why);
	return -1;
}

/* The lock tells a live file from one that a killed pg-handoff left. */
static int
pidfile_create(struct handoff *h)
{
	const char *path = h->opt.pidfile;

	if (path == NULL)
		return 0;
	h->pidfile_fd = flopen(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC, 0644);
	if (h->pidfile_fd != -1 && dprintf(h->pidfile_fd, "%d\n", getpid()) > 0)
		return 0;
	if (errno == EWOULDBLOCK)
		msg_warn("the pid file '%s' is held by a running pg-handoff", path);
	else
		msg_warn("cannot write the pid file '%s': %m", path);
	return -1;
}

static void
pidfile_delete(const struct handoff *h)
{
	struct stat ours, named;

	if (h->pidfile_fd != -1 && fstat(h->pidfile_fd, &ours) == 0 && S_ISREG(ours.st_mode) &&
	    stat(h->opt.pidfile, &named) == 0 && ours.st_ino == named.st_ino)
		unlink(h->opt.pidfile);
}

int
main(int argc, char *argv[])
{
	static struct handoff h = { .control = { .slot.fd = -1, .waiter = -1 }, .pidfile_fd = -1,
		.generations = TAILQ_HEAD_INITIALIZER(h.generations), .status = EXIT_WRAPPER << 8 };

	options_parse(&h.opt, argc, argv);
	if (h.opt.role != ROLE_RESIDENT)
		return client_run(&h.opt);

	cli_require_proc(EXIT_WRAPPER);
	program_init(&h);
	loop_block_signals();
	if (sockets_hold(&h) == 0 && control_open(&h) == 0 && pidfile_create(&h) == 0 && loop_prepare(&h) == 0)
		loop_run(&h);
	control_close(&h.control);
	sockets_release(&h.sockets);
	pidfile_delete(&h);
	sig_exit_like(h.status);
}
