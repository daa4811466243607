#include <sys/param.h>

#include "base/array.h"
#include "waits.h"

/* How long to sleep when we cannot wait properly. */
static constexpr msec_t BLIND_PAUSE = 50;

void
waits_add(struct waits *waits, int fd, short events)
{
	if (fd != -1 &&
	    ARRAY_PUSH(waits, ((struct pollfd){ fd, events, 0 })) == -1)
		waits_until(waits, clock_after(BLIND_PAUSE));
}

void
waits_until(struct waits *waits, msec_t deadline)
{
	waits->deadline = MIN(waits->deadline, deadline);
}

void
waits_sleep(struct waits *waits)
{
	if (poll(waits->at, waits->count, clock_timeout(waits->deadline)) == -1)
		clock_sleep(MIN(waits->deadline, clock_after(BLIND_PAUSE)));
	waits->count = 0;
	waits->deadline = NEVER;
}

short
events_now(int fd, short events)
{
	struct pollfd watched = { fd, events, 0 };

	if (fd != -1)
		poll(&watched, 1, 0);
	return watched.revents;
}
