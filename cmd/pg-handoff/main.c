/* pg-handoff: replace a running server, or roll back. */
#include "base/msg.h"
#include "base/sig.h"
#include "handoff.h"

static int
sockets_hold(struct handoff *h)
{
	const struct options *opt = &h->opt;

	if (sockets_gather(&h->sockets, &opt->sockets) == -1)
		return -1;

	const int end = SOCKETS_FIRST + (int)h->sockets.slots.count;

	if (opt->readiness == READY_FD && opt->ready_fd < end)
		return sockets_fail(&h->sockets,
		    "--ready fd:%d is taken by a socket; use %d or more",
		    opt->ready_fd, end);
	return 0;
}

int
main(int argc, char *argv[])
{
	static struct handoff h = { .control = { .slot.fd = -1, .waiter = -1 },
		.pidfile_fd = -1,
		.generations = TAILQ_HEAD_INITIALIZER(h.generations),
		.status = EXIT_WRAPPER << 8 };

	options_parse(&h.opt, argc, argv);
	if (h.opt.role != ROLE_RESIDENT)
		return client_run(&h.opt);

	table_require(EXIT_WRAPPER);
	program_init(&h);
	loop_block_signals();
	if (sockets_hold(&h) == 0 && control_open(&h) == 0 &&
	    pidlock_create(&h) == 0 && loop_prepare(&h) == 0 &&
	    sockets_adjust(&h.sockets, &h.opt.sockets) == 0)
		loop_run(&h);
	else if (h.sockets.why[0] != '\0')
		msg_warn("%s", h.sockets.why);
	control_close(&h.control);
	sockets_release(&h.sockets);
	pidlock_delete(&h);
	sig_exit_like(h.status);
}
