/* The control socket.  A request is a line: "query", or "swap [PROGRAM]". */
#include <sys/param.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/msg.h"
#include "handoff.h"

#define PAUSE_FIRST ((msec_t)5)

/* Descriptors that clients must leave for a swap. */
enum { FD_RESERVE = 20 };

int
control_open(struct handoff *h)
{
	struct control *control = &h->control;
	const long spare =
	    sysconf(_SC_OPEN_MAX) - FD_RESERVE - (long)h->sockets.slots.count;

	if (h->opt.control == NULL)
		return 0;
	control->room = (size_t)MIN(MAX(spare / 2, 1), CLIENTS_MAX);
	control->slot.address = h->opt.control_address;
	/* Another user must be able to connect for us to see who it is. */
	if (slot_bind(&control->slot, h->opt.users.count > 0 ? 0666 : 0600,
		INT_MAX) == 0)
		return 0;
	msg_warn("cannot take requests at '%s': %s", h->opt.control,
	    control->slot.problem);
	return -1;
}

/* Drops the clients whose descriptor has been closed or handed on. */
static void
clients_sweep(struct control *control)
{
	size_t kept = 0;

	for (size_t i = 0; i < control->count; i++)
		if (control->clients[i]->reader.fd != -1)
			control->clients[kept++] = control->clients[i];
		else
			free(control->clients[i]);
	control->count = kept;
}

void
control_close(struct control *control)
{
	for (size_t i = 0; i < control->count; i++)
		reader_close(&control->clients[i]->reader);
	clients_sweep(control);
	slot_release(&control->slot);
}

size_t
control_poll(const struct control *control, struct pollfd *fds,
    msec_t *deadline)
{
	const bool paused =
	    control->pause != 0 && !clock_passed(control->retry_at);

	fds[0] = (struct pollfd){ paused ? -1 : control->slot.fd, POLLIN, 0 };
	if (paused)
		*deadline = MIN(*deadline, control->retry_at);
	for (size_t i = 0; i < control->count; i++) {
		fds[1 + i] = (struct pollfd){ control->clients[i]->reader.fd,
			POLLIN, 0 };
		*deadline = MIN(*deadline, control->clients[i]->deadline);
	}
	return 1 + control->count;
}

static void
swap_serve(struct handoff *h, struct reader *client, const char *file)
{
	struct pollfd peer = { .fd = client->fd };
	char real[PATH_MAX], why[REASON_SIZE];

	/* It has given up, and believes that nothing happened. */
	if (poll(&peer, 1, 0) == 1)
		return;
	if (file != NULL && !program_allowed(&h->opt, file, real, why))
		reply_outcome(h, client->fd, OUTCOME_REFUSED, why);
	else if (!swap_is_idle(h))
		reply_outcome(h, client->fd, OUTCOME_BUSY,
		    "another start or swap is under way; try again when --query says serving");
	else {
		h->control.waiter = client->fd;
		client->fd = -1;
		swap_request(h, file != NULL ? real : NULL);
	}
}

enum query
control_parse(const char *line, const char **file)
{
	*file = strncmp(line, "swap /", 6) == 0 ? line + 5 : NULL;
	if (*file != NULL || strcmp(line, "swap") == 0)
		return QUERY_SWAP;
	return strcmp(line, "query") == 0 ? QUERY_STATE : QUERY_BAD;
}

static void
client_read(struct handoff *h, struct reader *client)
{
	char line[REQUEST_MAX];
	const char *file;

	reader_fill(client);

	const enum line result = reader_next(client, line);

	if (result == LINE_NONE)
		return;
	switch (result == LINE_WHOLE ? control_parse(line, &file) : QUERY_BAD) {
	case QUERY_SWAP:
		swap_serve(h, client, file);
		break;
	case QUERY_STATE:
		reply_query(h, client->fd);
		break;
	default:
		reply_outcome(h, client->fd, OUTCOME_REFUSED, "not a request");
	}
	reader_close(client);
}

static bool
peer_is_allowed(const struct options *opt, int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == -1)
		return false;
	ARRAY_FOREACH(user, &opt->users)
		if (peer.uid == *user)
			return true;
	return peer.uid == 0 || peer.uid == geteuid();
}

/* A real client sends at once, so the oldest is the one that has stalled. */
static void
client_admit(struct handoff *h, int fd)
{
	struct control *control = &h->control;
	struct client *client = calloc(1, sizeof(*client));

	if (client == NULL) {
		close(fd);
		return;
	}
	client->reader.fd = fd;
	client->deadline = clock_after(REQUEST_TIME);
	if (control->count == control->room) {
		reader_close(&control->clients[0]->reader);
		clients_sweep(control);
	}
	control->clients[control->count++] = client;
}

static void
client_accept(struct handoff *h)
{
	struct control *control = &h->control;
	const int fd =
	    accept4(control->slot.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd == -1) {
		/* The listener stays readable through a shortage. */
		if (errno != EAGAIN && errno != EINTR &&
		    errno != ECONNABORTED) {
			control->pause =
			    MIN(MAX(2 * control->pause, PAUSE_FIRST), SECOND);
			control->retry_at = clock_after(control->pause);
		}
		return;
	}
	control->pause = 0;
	if (peer_is_allowed(&h->opt, fd))
		client_admit(h, fd);
	else {
		reply_outcome(NULL, fd, OUTCOME_REFUSED,
		    "this user may not make requests; see --allow-uid");
		close(fd);
	}
}

void
control_serve(struct handoff *h, const struct pollfd *fds)
{
	struct control *control = &h->control;

	for (size_t i = 0; i < control->count; i++) {
		struct client *client = control->clients[i];

		if (fds[1 + i].revents != 0)
			client_read(h, &client->reader);
		if (clock_passed(client->deadline))
			reader_close(&client->reader);
	}
	clients_sweep(control);
	if (fds[0].revents != 0)
		client_accept(h);
}
