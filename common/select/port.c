/* The trees that listen on a port of our own network namespace. */
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "proc/listener.h"
#include "proc/procfs.h"
#include "select/target.h"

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
targets_add_port(struct targets *targets, int port)
{
	struct listeners known = { 0 }, held = { 0 };
	struct pidset unread = { 0 };
	struct pids pids = { 0 };
	int result = listeners_load(&known, port);

	if (result == 0 && known.count > 0 &&
	    (procfs_list(0, "", &pids) == -1 ||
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
