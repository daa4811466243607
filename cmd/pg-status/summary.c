/* The figures of a whole target, for the table and for JSON alike. */
#include <unistd.h>

#include "base/array.h"
#include "status.h"

int64_t
summary_bytes(const struct proc *proc)
{
	return proc->pages * getpagesize();
}

static const char *
state_name(const struct target *target)
{
	if (target->kind == TARGET_ABANDONED)
		return "abandoned";
	if (target->kind != TARGET_JOB)
		return "running";
	if (!target->job.known)
		return NULL;
	return target->job.record.state >= RECORD_STOPPING ? "stopping" :
							     "running";
}

struct summary
summary_make(const struct target *target)
{
	struct summary summary = { .state = state_name(target) };

	if (target->members.count > 0)
		summary.head = summary.command = &target->members.at[0].proc;
	if (target->kind == TARGET_JOB)
		summary.head = target->job.front.pid != 0 ? &target->job.front :
							    &target->job.keeper;
	ARRAY_FOREACH(member, &target->members)
		summary.bytes += summary_bytes(&member->proc);
	return summary;
}

uid_t
summary_user(const struct target *target)
{
	if (target_is_job(target))
		return target->job.user;
	return target->members.count > 0 ?
	    proc_user(target->members.at[0].proc.pid) :
	    ANY_USER;
}
