#include <sys/wait.h>

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/retry.h"
#include "member_argv.h"
#include "proc/proc.h"

enum {
	STALL_TIME = 50, /* milliseconds without a byte */
	STALLS_MAX = 40, /* of a helper that is only waiting for a CPU */
	HELPERS_MAX = 4,
};

struct helper {
	pid_t pid;
	int pipe;
};

/* Writes the size of each answer, and then its bytes. */
[[noreturn]] static void
helper_run(int out, const struct pids *pids, size_t first)
{
	for (size_t i = first; i < pids->count; i++) {
		const struct answer answer = memory_arguments(pids->at[i]);
		const size_t size = answer.data != nullptr ? answer.size : 0;

		if (write(out, &size, sizeof(size)) != sizeof(size) ||
		    (size > 0 &&
			write(out, answer.data, size) != (ssize_t)size))
			break;
		free(answer.data);
	}
	_exit(0);
}

static bool
helper_await(const struct helper *helper)
{
	struct pollfd in = { .fd = helper->pipe, .events = POLLIN };
	struct proc proc;

	for (int stalls = 0; stalls < STALLS_MAX; stalls++) {
		if (poll(&in, 1, STALL_TIME) == 1)
			return true;
		if (proc_read(helper->pid, &proc) == -1 || proc.state != 'R')
			break;
	}
	return poll(&in, 1, STALL_TIME) == 1;
}

static bool
bytes_receive(const struct helper *helper, void *buf, size_t size)
{
	for (size_t got = 0; got < size;) {
		const ssize_t length = helper_await(helper) ?
		    read(helper->pipe, (char *)buf + got, size - got) :
		    -1;

		if (length <= 0)
			return false;
		got += (size_t)length;
	}
	return true;
}

static bool
answer_receive(const struct helper *helper, struct answer *answer)
{
	size_t size;
	char *data;

	if (!bytes_receive(helper, &size, sizeof(size)) ||
	    (data = calloc(size + 1, 1)) == nullptr)
		return false;
	if (!bytes_receive(helper, data, size)) {
		free(data);
		return false;
	}
	*answer = (struct answer){ .data = data, .size = size };
	return true;
}

/* Returns the index at which the helper stalled, or the count. */
static size_t
helper_use(const struct pids *pids, struct answer answers[], size_t next)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) == -1)
		return pids->count;

	const struct helper helper = { fork(), ends[0] };

	if (helper.pid == 0)
		helper_run(ends[1], pids, next);
	close(ends[1]);
	while (next < pids->count && answer_receive(&helper, &answers[next]))
		next++;
	close(ends[0]);
	if (helper.pid == -1)
		return pids->count;
	/* One that has stalled is reaped with the members, whenever it ends. */
	kill(helper.pid, SIGKILL);
	if (next == pids->count)
		RETRY(waitpid(helper.pid, nullptr, 0));
	return next;
}

void
member_argv_read(const struct pids *pids, struct answer answers[])
{
	size_t next = 0;

	for (int i = 0; i < HELPERS_MAX && next < pids->count; i++)
		next = helper_use(pids, answers, next) + 1;
}
