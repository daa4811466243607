/* The one poll loop.  With nothing under way, it has no timeout. */
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

#include <signal.h>
#include <unistd.h>

#include "base/array.h"
#include "base/msg.h"
#include "handoff.h"

/* The signals, and two descriptors each of the incumbent and the successor. */
enum { OWN_FDS = 5 };

static void
signals_fill(sigset_t *set)
{
	static const int taken[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM,
		SIGUSR1, SIGUSR2, SIGPIPE, SIGXFSZ };

	sigemptyset(set);
	for (size_t i = 0; i < LENGTH(taken); i++)
		sigaddset(set, taken[i]);
}

/* Before anything is bound, so that an early TERM leaves no file behind. */
void
loop_block_signals(void)
{
	sigset_t set;

	signals_fill(&set);
	if (signal(SIGCHLD, SIG_DFL) == SIG_ERR ||
	    sigprocmask(SIG_BLOCK, &set, NULL) == -1)
		msg_die(EXIT_WRAPPER, "cannot take signals: %m");
}

/* As a subreaper we get the keeper of a killed guard, and see it end. */
int
loop_prepare(struct handoff *h)
{
	sigset_t set;

	h->pid = getpid();
	h->confirm_at = NEVER;
	signals_fill(&set);
	if ((h->signal_fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC)) !=
		-1 &&
	    prctl(PR_SET_CHILD_SUBREAPER, 1) == 0)
		return 0;
	msg_warn("cannot watch child processes: %m");
	return -1;
}

static void
signals_read(struct handoff *h)
{
	struct signalfd_siginfo info;

	while (read(h->signal_fd, &info, sizeof(info)) == sizeof(info))
		switch (info.ssi_signo) {
		case SIGCHLD:
			generations_reap(h);
			break;
		case SIGHUP:
			h->swap_wanted = true;
			break;
		case SIGUSR1:
		case SIGUSR2:
			if (h->incumbent != NULL && !h->incumbent->ended)
				kill(h->incumbent->pid, (int)info.ssi_signo);
			break;
		case SIGINT:
		case SIGQUIT:
		case SIGTERM:
			swap_close(h);
			break;
		default:
			break;
		}
}

static void
generation_poll(const struct generation *generation, struct pollfd fds[2])
{
	fds[0] =
	    (struct pollfd){ generation != NULL ? generation->notify_fd : -1,
		    POLLIN, 0 };
	fds[1] =
	    (struct pollfd){ generation != NULL ? generation->channel.fd : -1,
		    POLLIN, 0 };
}

static void
generation_read(const struct handoff *h, struct generation *generation,
    const struct pollfd fds[2])
{
	if (fds[0].revents != 0)
		notify_read(generation);
	if (fds[1].revents != 0)
		(h->opt.cooperative ? coop_read : ready_read)(generation);
}

void
loop_run(struct handoff *h)
{
	struct pollfd fds[OWN_FDS + SOCKETS_MAX + 1 + CLIENTS_MAX];

	swap_start(h);
	for (swap_step(h); h->state != STATE_DONE; swap_step(h)) {
		msec_t deadline = generations_tick(h);
		struct pollfd *held = fds + OWN_FDS,
			      *control = held + h->sockets.slots.count;
		const struct pollfd *end =
		    control + control_poll(&h->control, control, &deadline);

		fds[0] = (struct pollfd){ h->signal_fd, POLLIN, 0 };
		generation_poll(h->incumbent, fds + 1);
		generation_poll(h->successor, fds + 3);
		held_poll(h, held);
		if (poll(fds, (nfds_t)(end - fds),
			clock_timeout(MIN(deadline, swap_deadline(h)))) == -1) {
			clock_sleep(clock_after(10));
			fds[0].revents = POLLIN; /* so that TERM still works */
		}
		generation_read(h, h->incumbent, fds + 1);
		generation_read(h, h->successor, fds + 3);
		held_repair(h, held);
		control_serve(h, control);
		if (fds[0].revents != 0)
			signals_read(h);
		if (clock_passed(h->confirm_at))
			generations_reap(h);
	}
}
