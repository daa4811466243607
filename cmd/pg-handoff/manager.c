#include <sys/param.h>
#include <sys/time.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/msg.h"
#include "base/parse.h"
#include "base/text.h"
#include "manager.h"
#include "notify.h"

/* With no WATCHDOG_PID, a server can feed the watchdog under any wrapper. */
void
manager_open(struct manager *manager)
{
	const char *name = getenv("NOTIFY_SOCKET"),
		   *pid = getenv("WATCHDOG_PID");
	long long number;

	*manager = (struct manager){ .watchdog = NEVER };
	if (name == nullptr ||
	    address_parse_unix(name, &manager->address) != nullptr)
		manager->address.length = 0;
	if (manager->address.length != 0 &&
	    (pid == nullptr ||
		parse_number(pid, getpid(), getpid(), &number) == 0) &&
	    parse_number(getenv("WATCHDOG_USEC") ?: "", 1, LLONG_MAX,
		&number) == 0)
		manager->watchdog = MAX(number / 1000 / 4, 1);
	else
		unsetenv("WATCHDOG_USEC");
	unsetenv("WATCHDOG_PID");
}

static void
manager_send(const struct manager *manager, const char *text, size_t length)
{
	const struct address *address = &manager->address;
	const struct timeval patience = { .tv_sec = 1 };
	char name[ADDRESS_SIZE];

	if (address->length == 0)
		return;
	const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd == -1 ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience,
		sizeof(patience)) == -1 ||
	    sendto(fd, text, length, MSG_NOSIGNAL, &address->any,
		address->length) == -1)
		msg_log("cannot report to the service manager at '%s': %m",
		    address_format_bare(address, name));
	fd_close(fd);
}

void
manager_tell(struct manager *manager, enum manager_state state)
{
	char text[80] = "STOPPING=1\n";
	struct timespec now = {};

	if (state == manager->state ||
	    (state == MANAGER_RELOADING && manager->state != MANAGER_READY))
		return;
	clock_gettime(CLOCK_MONOTONIC, &now);
	if (state == MANAGER_READY)
		snprintf(text, sizeof(text), "READY=1\n");
	else if (state == MANAGER_RELOADING)
		snprintf(text, sizeof(text),
		    "RELOADING=1\nMONOTONIC_USEC=%lld\n",
		    (long long)now.tv_sec * 1000000 + now.tv_nsec / 1000);
	manager->state = state;
	manager_send(manager, text, strlen(text));
}

/* A new generation's own rhythm could leave the watchdog too long a gap. */
void
manager_show(struct manager *manager, const char *lead, const char *status)
{
	char text[NOTICE_SIZE], safe[NOTICE_SIZE / 2];

	snprintf(text, sizeof(text), "STATUS=%s%s\n%s", lead,
	    text_escape(safe, sizeof(safe), status),
	    manager->watchdog != NEVER ? "WATCHDOG=1\n" : "");
	manager_send(manager, text, strlen(text));
}

void
manager_relay(struct manager *manager, const char *notice)
{
	static const char *const relayed[] = { "STATUS=", "WATCHDOG=" };
	const char *line;

	for (size_t i = 0; i < LENGTH(relayed); i++) {
		const size_t length = notice_find(notice, relayed[i], &line);

		if (length > 0)
			manager_send(manager, line, length);
	}
}

void
manager_feed(struct manager *manager, struct waits *waits)
{
	if (manager->watchdog == NEVER)
		return;
	if (clock_passed(manager->ping_at)) {
		manager_send(manager, "WATCHDOG=1", strlen("WATCHDOG=1"));
		manager->ping_at = clock_after(manager->watchdog);
	}
	waits_until(waits, manager->ping_at);
}
