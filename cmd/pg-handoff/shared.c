/* A server's shutdown(2) or unlink(2) acts on the sockets that we hold. */
#include "base/msg.h"
#include "handoff.h"

static bool
is_tcp(const struct slot *slot)
{
	return slot->address.type == SOCK_STREAM &&
	    address_port(&slot->address) != 0;
}

/* With no events asked for, only a hang-up wakes us, and no traffic. */
void
held_poll(const struct handoff *h, struct pollfd *fds)
{
	for (size_t i = 0; i < h->sockets.slots.count; i++) {
		const struct slot *slot = &h->sockets.slots.at[i];

		fds[i] = (struct pollfd){
			.fd = is_tcp(slot) && !h->broken[i] ? slot->fd : -1
		};
	}
}

static void
loss_tell(struct handoff *h, size_t index, const char *loss)
{
	char text[ADDRESS_SIZE];

	if (!h->broken[index])
		msg_log("%s %s; restart pg-handoff to serve it again",
		    address_format(&h->sockets.slots.at[index].address, text),
		    loss);
	h->broken[index] = true;
}

void
held_repair(struct handoff *h, const struct pollfd *fds)
{
	char text[ADDRESS_SIZE];

	for (size_t i = 0; i < h->sockets.slots.count; i++) {
		const struct slot *slot = &h->sockets.slots.at[i];
		struct address now;

		if (fds[i].revents == 0)
			continue;
		/* A port that the kernel chose has been released. */
		(void)!bind(slot->fd, &slot->address.any, slot->address.length);
		if ((fds[i].revents & POLLHUP) &&
		    listen(slot->fd, socket_options_backlog(&h->opt.sockets)) ==
			0 &&
		    address_of(slot->fd, &now) == 0 &&
		    address_equal(&now, &slot->address))
			msg_log("a generation shut %s down; it listens again",
			    address_format(&now, text));
		else
			loss_tell(h, i, "was shut down");
	}
}

void
held_report(struct handoff *h)
{
	for (size_t i = 0; i < h->sockets.slots.count; i++) {
		const struct slot *slot = &h->sockets.slots.at[i];
		struct pollfd state = { .fd = slot->fd, .events = POLLRDHUP };

		if (!is_tcp(slot) && poll(&state, 1, 0) == 1 &&
		    (state.revents & POLLRDHUP))
			loss_tell(h, i, "was shut down");
		else if (slot->path_inode != 0 && !slot_has_path(slot))
			loss_tell(h, i, "has lost its path");
	}
}
