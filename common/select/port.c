#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/cli.h"
#include "proc/listener.h"
#include "select/port.h"

static int
holders_add(struct targets *targets, const struct listeners *held)
{
	struct pidset holders = { 0 };
	int result = 0;

	for (size_t i = 0; result == 0 && i < held->count; i++) {
		const pid_t pid = held->at[i].pid;
		struct proc proc;

		if (pid == getpid() || pidset_has(&holders, pid) ||
		    proc_read(pid, &proc) == -1)
			continue;
		result = pidset_add(&holders, pid);
		if (result == 0 && !pidset_has(&holders, proc.ppid))
			result = targets_add_tree(targets, &proc);
	}
	pidset_free(&holders);
	return result;
}

int
port_holders(struct targets *targets, int port)
{
	struct listeners known = { 0 }, held = { 0 };
	struct pidset unread = { 0 };
	struct pids pids = { 0 };
	int result = listeners_load(&known, port);

	if (result == 0 && known.count > 0 &&
	    (table_list(&pids) == -1 ||
		listeners_held(&known, &pids, &held, &unread) == -1 ||
		holders_add(targets, &held) == -1))
		result = -1;
	/* No holder: it has just closed the socket, or we may not see it. */
	if (result == 0 && known.count > 0 && held.count == 0) {
		known.count = 0;
		if ((result = listeners_load(&known, port)) == 0 &&
		    known.count > 0)
			result = ARRAY_PUSH(targets,
			    (struct target){ .kind = TARGET_HIDDEN });
	}
	pidset_free(&unread);
	free(known.at);
	free(held.at);
	free(pids.at);
	return result;
}

int
port_narrow(struct selection *selection, int port)
{
	struct pidset holders = { 0 }, unread = { 0 };
	struct listeners held = { 0 };
	struct pids pids = { 0 };
	int result = targets_pids(&selection->targets, &pids);

	if (result == 0)
		result = listeners_find(&pids, port, &held, &unread);
	for (size_t i = 0; result == 0 && i < held.count; i++)
		result = pidset_add(&holders, held.at[i].pid);
	ARRAY_FOREACH(pid, &pids)
		if (held.count == 0 && selection->status != EXIT_FAILED &&
		    pidset_has(&unread, *pid))
			selection_fail(selection, EXIT_FAILED,
			    "cannot tell what process %d listens on; try as root",
			    *pid);
	targets_keep(&selection->targets, target_has_member_in, &holders);
	pidset_free(&holders);
	pidset_free(&unread);
	free(held.at);
	free(pids.at);
	return result;
}
