#include "guests.h"
#include "base/array.h"

static constexpr msec_t GUEST_TIME = SECOND;

void
guests_admit(struct guests *guests, struct stop *stop, pid_t pid)
{
	struct member *guest;

	stop_trace(stop);
	if ((guest = tree_find(&stop->tree, pid)) != nullptr)
		guest->spared = guests->present = true;
}

void
guests_step(struct guests *guests, struct stop *stop)
{
	if (!guests->present || stop->phase < STOP_KILL)
		return;
	if (guests->leave_by == 0)
		guests->leave_by = clock_after(GUEST_TIME);
	if (!clock_passed(guests->leave_by))
		return;
	*guests = (struct guests){};
	ARRAY_FOREACH(member, &stop->tree)
		member->spared = false;
}
