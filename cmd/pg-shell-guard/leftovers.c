/* What the command left running, and whether it still has output to write. */
#include <sys/stat.h>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/array.h"
#include "base/msg.h"
#include "guard.h"
#include "proc/descriptors.h"

/* Its stdin is a pipe with no writer left, and not the one we were given. */
static bool
drains_pipe(const struct guard *guard, pid_t pid)
{
	struct stat st;

	if (descriptor_stat(pid, 0, &st) == -1 || !S_ISFIFO(st.st_mode) ||
	    st.st_ino == guard->stdin_pipe)
		return false;

	struct pollfd end = { .fd = descriptor_open(pid, 0,
				  O_RDONLY | O_NONBLOCK | O_NOCTTY) };

	if (end.fd == -1)
		return false;
	poll(&end, 1, 0);
	close(end.fd);
	return (end.revents & POLLHUP) != 0;
}

bool
leftovers_draining(struct guard *guard)
{
	stop_trace(&guard->stop);
	ARRAY_FOREACH(member, &guard->stop.tree)
		if (drains_pipe(guard, member->proc.pid))
			return true;
	return false;
}

void
leftovers_note(struct guard *guard)
{
	guard->cut_short = leftovers_draining(guard);
	ARRAY_FOREACH(member, &guard->stop.tree)
		if (!member->spared)
			tree_add(&guard->leftovers, &member->proc);
	guard->leaked = guard->leaked && guard->leftovers.count > 0;
}

void
leftovers_tell(const struct guard *guard)
{
	char names[512];

	tree_describe(&guard->leftovers, NULL, names, sizeof(names));
	if (guard->cut_short)
		msg_log(
		    "output may be cut short: stopping %s, still draining a pipe; see --linger",
		    names);
	else if (guard->leaked && !guard->opt.quiet)
		msg_log("stopping what the command left running: %s", names);
}
