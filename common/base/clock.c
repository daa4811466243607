#include <sys/param.h>

#include <limits.h>
#include <poll.h>
#include <stddef.h>
#include <time.h>

#include "base/clock.h"

msec_t
clock_now(void)
{
	struct timespec now = {};

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * SECOND + now.tv_nsec / 1000000;
}

msec_t
clock_after(msec_t duration)
{
	return duration == NEVER ? NEVER : clock_now() + duration;
}

bool
clock_passed(msec_t deadline)
{
	return clock_timeout(deadline) == 0;
}

int
clock_timeout(msec_t deadline)
{
	if (deadline == NEVER)
		return -1;

	msec_t left = deadline - clock_now();

	return left < 0 ? 0 : (int)MIN(left, INT_MAX);
}

void
clock_sleep(msec_t deadline)
{
	poll(nullptr, 0, clock_timeout(deadline));
}
