#include <sys/param.h>

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/msg.h"
#include "control.h"
#include "request.h"

static constexpr msec_t PAUSE_FIRST = 5;

/* Descriptors that clients must leave for a swap. */
enum { FD_RESERVE = 32 };

int
control_open(struct control *control, const struct control_options *opt,
    size_t sockets)
{
	const long spare =
	    sysconf(_SC_OPEN_MAX) - FD_RESERVE - 2 * (long)sockets;

	control->opt = opt;
	if (opt->path == nullptr)
		return 0;
	control->room = (size_t)MIN(MAX(spare / 2, 1), CLIENTS_MAX);
	control->slot.address = opt->address;
	/* Another user must be able to connect for us to see who it is. */
	if (slot_bind(&control->slot, opt->users.count > 0 ? 0666 : 0600,
		INT_MAX) == 0) {
		fcntl(control->slot.fd, F_SETFL, O_NONBLOCK | SLOT_PRIVATE);
		return 0;
	}
	msg_warn("cannot take requests at '%s': %s", opt->path,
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
	fd_close(control->slot.fd);
	control->slot.fd = -1;
}

void
control_wait(const struct control *control, struct waits *waits)
{
	if (clock_passed(control->retry_at))
		waits_add(waits, control->slot.fd, POLLIN);
	else
		waits_until(waits, control->retry_at);
	for (size_t i = 0; i < control->count; i++) {
		waits_add(waits, control->clients[i]->reader.fd, POLLIN);
		waits_until(waits, control->clients[i]->deadline);
	}
}

static void
client_read(struct client *client, control_visit *visit, void *context)
{
	char line[LINE_SIZE];

	reader_fill(&client->reader);
	const enum line result = reader_next(&client->reader, line);

	if (result != LINE_NONE && client->reader.fd != -1) {
		visit(client->reader.fd, result == LINE_WHOLE ? line : "",
		    context);
		client->reader.fd = -1;
	} else if (clock_passed(client->deadline))
		reader_close(&client->reader);
}

static bool
peer_is_allowed(const struct control_options *opt, int fd)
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
client_admit(struct control *control, int fd)
{
	struct client *client = calloc(1, sizeof(*client));

	if (client == nullptr) {
		close(fd);
		return;
	}
	client->reader.fd = fd;
	client->deadline = clock_after(REQUEST_TIME);
	if (control->count == control->room) {
		// NOLINTNEXTLINE(clang-analyzer-unix.Malloc): room is never 0.
		reader_close(&control->clients[0]->reader);
		clients_sweep(control);
	}
	control->clients[control->count++] = client;
}

/* The listener stays readable through a shortage, so we pause. */
static int
client_accept(struct control *control)
{
	if (!clock_passed(control->retry_at) ||
	    events_now(control->slot.fd, POLLIN) == 0)
		return -1;
	const int fd = accept4(control->slot.fd, nullptr, nullptr,
	    SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd != -1)
		control->pause = 0;
	else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
		control->pause =
		    MIN(MAX(2 * control->pause, PAUSE_FIRST), SECOND);
		control->retry_at = clock_after(control->pause);
	}
	return fd;
}

void
control_step(struct control *control, control_visit *visit, void *context)
{
	for (size_t i = 0; i < control->count; i++)
		client_read(control->clients[i], visit, context);
	clients_sweep(control);
	const int fd = client_accept(control);

	if (fd != -1 && peer_is_allowed(control->opt, fd))
		client_admit(control, fd);
	else if (fd != -1)
		visit(fd, nullptr, context);
}

bool
control_allows(const struct control *control, const char *file,
    char real[PATH_MAX], char why[REASON_SIZE])
{
	if (control->opt->programs.count == 0) {
		snprintf(why, REASON_SIZE,
		    "this pg-handoff was started with no --allow, so it runs no other program");
		return false;
	}
	if (realpath(file, real) == nullptr) {
		snprintf(why, REASON_SIZE, "cannot find '%.900s': %m", file);
		return false;
	}
	ARRAY_FOREACH(pattern, &control->opt->programs)
		if (fnmatch(*pattern, real, FNM_PATHNAME) == 0)
			return true;
	snprintf(why, REASON_SIZE, "'%.900s' matches no --allow pattern", real);
	return false;
}
