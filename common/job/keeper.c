#include <string.h>
#include <unistd.h>

#include "job/keeper.h"
#include "proc/handle.h"

/* A request is one int: the signal, a flag for seconds, and the grace. */
enum {
	SIGNAL_MASK = 0x7f,
	IN_SECONDS = 0x80,
	GRACE_SHIFT = 8,
	GRACE_NEVER = 0x7fffff
};

/* Until it executes, the command has the name of its parent, the keeper. */
const char *
keeper_id(const struct proc *proc)
{
	const size_t prefix = strlen(KEEPER_PREFIX);
	char parent[PROC_NAME_SIZE];

	if (strncmp(proc->name, KEEPER_PREFIX, prefix) != 0 ||
	    !record_id_valid(proc->name + prefix) ||
	    (proc_name(proc->ppid, parent) == 0 &&
		strcmp(parent, proc->name) == 0))
		return nullptr;
	return proc->name + prefix;
}

int
keeper_request(struct proc *keeper, struct request request)
{
	siginfo_t info = { .si_signo = REQUEST_SIGNAL, .si_code = SI_QUEUE };

	info.si_pid = getpid();
	info.si_uid = getuid();
	info.si_value.sival_int = request_pack(request);
	return handle_send(keeper, REQUEST_SIGNAL, &info);
}

int
request_pack(struct request request)
{
	if (request.grace < GRACE_NEVER)
		return request.signal | (int)request.grace << GRACE_SHIFT;
	if (request.grace / SECOND >= GRACE_NEVER)
		return request.signal | GRACE_NEVER << GRACE_SHIFT;
	return request.signal | IN_SECONDS |
	    (int)(request.grace / SECOND) << GRACE_SHIFT;
}

struct request
request_unpack(int value)
{
	msec_t grace = (unsigned)value >> GRACE_SHIFT & GRACE_NEVER;

	if (grace == GRACE_NEVER)
		grace = NEVER;
	else if (value & IN_SECONDS)
		grace *= SECOND;
	return (struct request){ value & SIGNAL_MASK, grace };
}
