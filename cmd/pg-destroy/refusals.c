#include "refusals.h"
#include "base/array.h"
#include "base/msg.h"
#include "select/port_or_socket.h"
#include "unit.h"

static void
query_check(const struct selection *selection, const struct options *opt)
{
	const struct criterion *group = query_has(&opt->query, "group");

	if (group != nullptr && group->number == 1)
		msg_die(EXIT_REFUSED,
		    "will not stop group 1: it is the system's own");
	if (selection->status > EXIT_NO_MATCH)
		msg_die(selection->status, "%s", selection->why);
	if (opt->missing_ok && selection->abandoned)
		msg_die(EXIT_REFUSED, "%s", selection->why);
	if (selection->ambiguous != nullptr && !opt->all)
		msg_die(EXIT_REFUSED,
		    "several jobs are named '%s'; give an id from pg-status, or add --all",
		    selection->ambiguous);
	for (char **operand = opt->query.operands; *operand != nullptr;
	    operand++)
		if (operand_pid(*operand) == 1)
			msg_die(EXIT_REFUSED,
			    "will not stop process 1: the system would end with it");
}

static void
members_check(const struct tree *members)
{
	ARRAY_FOREACH(member, members)
		if (member->proc.pid == 1 || member->proc.kernel)
			msg_die(EXIT_REFUSED, "will not stop %s (%d): it is %s",
			    member->proc.name, member->proc.pid,
			    member->proc.kernel ? "a kernel thread" :
						  "process 1");
}

/* Whoever names a port does not know what is behind it. */
static void
holder_check(const struct tree *tree)
{
	const struct proc *root = &tree->at[0].proc, *outside;
	struct unit unit, other;

	if (unit_read(root->pid, &unit) == -1)
		return;
	if ((outside = unit_find_outside(&unit, tree, &other)) != nullptr)
		msg_die(EXIT_REFUSED,
		    "will not stop %s (%d) of %s: its tree reaches into another cgroup, with %s (%d) of %s; to stop it all, give the pid %d",
		    root->name, root->pid, unit.name, outside->name,
		    outside->pid, other.name, root->pid);
	if (unit_is_other_service(&unit) && unit_is_led_by(&unit, root))
		msg_die(EXIT_REFUSED,
		    "will not stop %s (%d): it is the main process of %s; stop that with systemctl, or give the pid %d",
		    root->name, root->pid, unit.name, root->pid);
}

void
refusals_check(const struct selection *selection, const struct options *opt)
{
	query_check(selection, opt);
	ARRAY_FOREACH(target, &selection->targets)
		members_check(&target->members);
	ARRAY_FOREACH(target, &selection->targets)
		if (query_place(&opt->query) != nullptr &&
		    target->kind == TARGET_TREE)
			holder_check(&target->members);
}
