#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/fd.h"
#include "tripwire.h"

/*
 * Either end may be closed first, so both are armed.  The owner is set last,
 * because gVisor signals at once when O_ASYNC is set on a pipe with room.
 */
int
tripwire_open(struct tripwire *wire)
{
	if (pipe2(wire->ends, O_CLOEXEC) == -1)
		return -1;
	for (int i = 0; i < 2; i++)
		if (fcntl(wire->ends[i], F_SETFL, O_ASYNC) == -1 ||
		    fcntl(wire->ends[i], F_SETSIG, SIGKILL) == -1)
			return -1;
	return 0;
}

int
tripwire_aim(const struct tripwire *wire, pid_t target)
{
	return fcntl(wire->ends[0], F_SETOWN, target) == -1 ?
	    -1 :
	    fcntl(wire->ends[1], F_SETOWN, target);
}

void
tripwire_fire(struct tripwire *wire)
{
	for (int i = 0; i < 2; i++) {
		fd_close(wire->ends[i]);
		wire->ends[i] = -1;
	}
}
