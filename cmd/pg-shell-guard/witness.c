#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/retry.h"
#include "base/sig.h"
#include "close_fds.h"
#include "title.h"
#include "witness.h"

enum { ANSWER_TIME = 100 /* milliseconds */, ANSWER_TRIES = 20 };

/* Whoever signals the front by its name or its arguments must miss us. */
[[noreturn]] static void
witness_run(int socket)
{
	const struct timespec now = {};
	unsigned char signo;

	title_set("pg-witness");
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close_all_except(&socket, 1);
	while (read(socket, &signo, 1) == 1) {
		const sigset_t only = sig_only(signo);
		const bool had = sigtimedwait(&only, nullptr, &now) != -1;

		if (write(socket, &had, 1) != 1)
			break;
	}
	_exit(0);
}

void
witness_start(struct witness *witness)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == -1)
		return;

	const pid_t pid = fork();

	if (pid == 0)
		witness_run(ends[1]);
	close(ends[1]);
	if (pid == -1)
		close(ends[0]);
	else
		*witness = (struct witness){ pid, ends[0] };
}

/* After STOP to the group and CONT to the front alone, it needs waking. */
static bool
answer_await(const struct witness *witness)
{
	struct pollfd answer = { .fd = witness->socket, .events = POLLIN };

	for (int try = 0; try < ANSWER_TRIES; try++) {
		if (poll(&answer, 1, ANSWER_TIME) == 1)
			return true;
		kill(witness->pid, SIGCONT);
	}
	return false;
}

bool
witness_had(struct witness *witness, int signo)
{
	const unsigned char question = (unsigned char)signo;
	bool had;

	if (witness->pid == 0)
		return false;
	if (send(witness->socket, &question, 1, MSG_NOSIGNAL) == 1 &&
	    answer_await(witness) && read(witness->socket, &had, 1) == 1)
		return had;
	witness_end(witness);
	return false;
}

void
witness_end(struct witness *witness)
{
	if (witness->pid == 0)
		return;
	/* If it has been reaped already, its pid may be a stranger's. */
	if (waitpid(witness->pid, nullptr, WNOHANG) == 0) {
		kill(witness->pid, SIGKILL);
		RETRY(waitpid(witness->pid, nullptr, 0));
	}
	close(witness->socket);
	*witness = (struct witness){};
}
