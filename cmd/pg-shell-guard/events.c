#include <sys/param.h>

#include <poll.h>
#include <unistd.h>

#include "base/sig.h"
#include "events.h"
#include "relay.h"

int
events_open(void)
{
	sigset_t all;

	sig_fill(&all);
	return signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
}

static void
notice_take(struct events *events, int notice)
{
	events->hurry |= notice == NOTICE_HURRY;
	events->stop |= notice != NOTICE_HURRY;
	events->group_term |= notice == NOTICE_STOP_GROUP;
}

static void
request_take(struct events *events, const struct signalfd_siginfo *info)
{
	const struct request request = request_unpack(info->ssi_int);

	if (request.signal == 0)
		events->guests.at[events->guests.count++] =
		    (pid_t)info->ssi_pid;
	else if (events->request.signal == 0 ||
	    request.grace < events->request.grace)
		events->request = request;
}

static void
signals_read(struct events *events, int signal_fd, pid_t front)
{
	struct signalfd_siginfo signals[EVENTS_MAX];
	const ssize_t length = read(signal_fd, signals, sizeof(signals));

	for (ssize_t i = 0; i < length / (ssize_t)sizeof(signals[0]); i++) {
		const struct signalfd_siginfo *info = &signals[i];
		const bool queued = info->ssi_code == SI_QUEUE;
		const bool from_front = (pid_t)info->ssi_pid == front;

		if (info->ssi_signo == SIGTERM)
			notice_take(events,
			    queued && from_front ? info->ssi_int : NOTICE_STOP);
		else if (info->ssi_signo == REQUEST_SIGNAL && queued &&
		    !from_front)
			request_take(events, info);
		else if (info->ssi_signo != SIGCHLD)
			events->others.at[events->others.count++] = *info;
	}
}

void
events_wait(struct events *events, int signal_fd, struct owner *owner,
    pid_t front, msec_t deadline)
{
	struct pollfd fds[2 + OWNERS_MAX] = { { signal_fd, POLLIN, 0 },
		{ owner->fd, POLLRDHUP, 0 } };
	struct pollfd *pidfds = fds + 2;
	const msec_t next_poll = owner_next_poll(owner);

	*events = (struct events){};
	for (size_t i = 0; i < owner->count; i++)
		pidfds[i] = (struct pollfd){ owner->at[i].pidfd, POLLIN, 0 };
	if (poll(fds, 2 + owner->count,
		clock_timeout(MIN(deadline, next_poll))) > 0)
		signals_read(events, signal_fd, front);
	events->hung_up = fds[1].revents != 0;
	for (size_t i = 0; i < owner->count; i++)
		if (pidfds[i].fd != -1 ? pidfds[i].revents != 0 :
					 proc_refresh(&owner->at[i].proc) == -1)
			events->dead_owner = owner->at[i].proc.pid;
}
