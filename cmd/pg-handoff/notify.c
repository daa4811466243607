/* sd_notify(3): from each generation to us, and from us to our manager. */
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/msg.h"
#include "handoff.h"

/* Bound to no name, a socket is given an abstract one that is free. */
int
notify_open(char name[ADDRESS_SIZE])
{
	const int fd = socket(AF_UNIX,
		      SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
		  on = 1;
	struct address address = { .un.sun_family = AF_UNIX };

	if (fd == -1 ||
	    setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) == -1 ||
	    bind(fd, &address.any, sizeof(sa_family_t)) == -1 ||
	    address_of(fd, &address) == -1) {
		fd_close(fd);
		return -1;
	}
	address_format_bare(&address, name);
	return fd;
}

bool
notify_says_ready(const char *message)
{
	for (const char *line = message; *line != '\0'; line += *line == '\n') {
		const size_t length = strcspn(line, "\n");

		if (length == strlen("READY=1") &&
		    strncmp(line, "READY=1", length) == 0)
			return true;
		line += length;
	}
	return false;
}

static bool
is_member(const struct generation *generation, pid_t pid)
{
	struct proc proc = { .ppid = pid };

	while (proc.ppid > 1 && proc.ppid != generation->pid)
		if (proc_read(proc.ppid, &proc) == -1)
			return false;
	return proc.ppid == generation->pid;
}

/* There is room for credentials only, so the kernel closes any descriptors. */
void
notify_read(struct generation *generation)
{
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred))];
	char text[REQUEST_MAX + 1];
	struct iovec data = { text, REQUEST_MAX };
	struct msghdr message = { .msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control) };
	const ssize_t length =
	    recvmsg(generation->notify_fd, &message, MSG_CMSG_CLOEXEC);
	const struct cmsghdr *header =
	    length > 0 ? CMSG_FIRSTHDR(&message) : NULL;
	struct ucred sender;

	if (header == NULL || header->cmsg_type != SCM_CREDENTIALS ||
	    (message.msg_flags & MSG_TRUNC))
		return;
	text[length] = '\0';
	memcpy(&sender, CMSG_DATA(header), sizeof(sender));
	if (notify_says_ready(text) &&
	    (sender.uid == geteuid() || is_member(generation, sender.pid)))
		generation->notified = true;
}

void
notify_manager(void)
{
	static const char ready[] = "READY=1\n";
	const char *name = getenv("NOTIFY_SOCKET");
	struct address address;

	if (name == NULL || address_parse_unix(name, &address) != NULL)
		return;

	const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	const struct timeval patience = { .tv_sec = 1 };

	if (fd == -1 ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience,
		sizeof(patience)) == -1 ||
	    sendto(fd, ready, strlen(ready), MSG_NOSIGNAL, &address.any,
		address.length) == -1)
		msg_log("cannot report to the service manager at '%s': %m",
		    name);
	fd_close(fd);
}
