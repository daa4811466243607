#include <stdio.h>

#include "base/msg.h"
#include "history.h"

void
releases_swap(struct releases *releases, const struct release *next,
    msec_t probation)
{
	if (!release_equal(&releases->good, next))
		releases->previous = releases->good;
	if (clock_passed(releases->probation_until) ||
	    releases->proven.generation == 0)
		releases->proven = releases->good;
	releases->replaced = releases->good;
	releases->good = *next;
	releases->probation_until = clock_after(probation);
	releases->reverted[0] = '\0';
}

static bool
can_run(const struct release *release)
{
	char why[REASON_SIZE];

	return release->generation != 0 && release_check(release, why) == 0;
}

bool
releases_may_revert(const struct releases *releases)
{
	return !clock_passed(releases->probation_until) &&
	    (can_run(&releases->replaced) || can_run(&releases->proven));
}

/* A release that was replaced while on probation goes back on it. */
void
releases_revert(struct releases *releases, const char *end, msec_t probation)
{
	const struct release *back = &releases->replaced;

	if (can_run(&releases->proven) &&
	    (!can_run(back) || release_equal(back, &releases->good)))
		back = &releases->proven;
	snprintf(releases->reverted, REASON_SIZE, "%.900s on probation, %s",
	    end,
	    release_equal(&releases->good, back) ?
		"and was restarted, since the swap had changed no link" :
		"so pg-handoff went back to the previous release");
	msg_log("%s", releases->reverted);
	releases->good = *back;
	releases->replaced.generation = 0;
	const bool proven = release_equal(back, &releases->proven);

	releases->probation_until = proven ? 0 : clock_after(probation);
	if (release_equal(&releases->previous, back))
		releases->previous = releases->proven;
	if (release_equal(&releases->previous, back))
		releases->previous.generation = 0;
}
