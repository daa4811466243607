/*
 * The command starts in our memory, as after vfork(2), since that is much
 * cheaper than a copy.  But vfork would hold us for as long as an exec hangs on
 * a dead mount, so we use clone(2), and do the waiting ourselves.
 */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "base/array.h"
#include "base/cli.h"
#include "base/msg.h"
#include "base/retry.h"
#include "base/sig.h"
#include "command.h"
#include "launch.h"

enum {
	EXEC_PATIENCE = 250 * 1000 * 1000, /* nanoseconds */
	FUTEX_WAIT = 0,
	FOUNDER_STACK = 256,
};

/* What the child reads.  It is static, for the child may be slow to run. */
static struct child {
	const struct launch *launch;
	const struct record *record;
	const struct tripwire *wire;
	pid_t group; /* off a terminal, the one to join; 0: make its own */
	int gate[2]; /* on a terminal, it waits for a byte from this pipe */
	int in_our_memory; /* the kernel clears this when it executes or ends */
} child;

/* An emulator of another processor lets only threads share memory. */
static pid_t
process_start(int (*run)(void *), char *stack_top, int shared)
{
	const pid_t pid = clone(run, stack_top, shared | SIGCHLD, nullptr);

	if (pid != -1 || errno != EINVAL)
		return pid;
	child.in_our_memory = 0;
	return clone(run, stack_top, SIGCHLD, nullptr);
}

static int
child_take_place(void)
{
	char go;

	if (!child.launch->on_terminal)
		return setpgid(0, child.group) == -1 ?
		    -1 :
		    tripwire_aim(child.wire, -(child.group ?: getpid()));
	close(child.gate[1]);
	errno = ECANCELED;
	return read(child.gate[0], &go, 1) != 1 ?
	    -1 :
	    tripwire_aim(child.wire, getpid());
}

static int
child_run(void *)
{
	const struct launch *launch = child.launch;

	syscall(SYS_set_tid_address, &child.in_our_memory);
	if (child_take_place() == -1 ||
	    (launch->ignores_children && signal(SIGCHLD, SIG_IGN) == SIG_ERR) ||
	    sig_mask(SIG_SETMASK, &launch->mask, nullptr) == -1) {
		msg_warn("cannot start the command: %m");
		return EXIT_WRAPPER;
	}
	return command_exec(launch->file, launch->argv, child.record);
}

/* Returns when the child has executed the command, or is slow to. */
static void
exec_await(void)
{
	const long patience[2] = { 0, EXEC_PATIENCE };

	syscall(SYS_futex, &child.in_our_memory, FUTEX_WAIT, 1, patience);
}

static int
founder_run(void *)
{
	return 0;
}

/*
 * Off a terminal the job has a group of its own.  A leader cannot call
 * setsid(2), so the command leads that group only if the guard led one.
 * Otherwise a founder lends the group its pid, and ends at once.
 */
static pid_t
start_in_new_group(char *stack_top)
{
	const int all_shared =
	    CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND;
	pid_t founder = 0, pid;

	if (setpgid(0, 0) == -1)
		return -1;
	if (!child.launch->leads_group &&
	    ((founder = process_start(founder_run, stack_top, all_shared)) ==
		    -1 ||
		setpgid(founder, founder) == -1))
		return -1;
	child.group = founder;
	pid = process_start(child_run, stack_top - FOUNDER_STACK, CLONE_VM);
	if (pid == -1)
		return -1;
	exec_await();
	if (founder != 0) {
		/*
		 * The group vanishes with its founder unless the child is in
		 * it.  So if the child has not moved there yet, we move it.
		 */
		if (getpgid(pid) == getpid())
			setpgid(pid, founder);
		RETRY(waitpid(founder, nullptr, 0));
	}
	return pid;
}

/* What the terminal sent before the child was there has reached only us. */
static void
typed_signals_pass_on(pid_t pid)
{
	static const int typed[] = { SIGINT, SIGQUIT, SIGTSTP, SIGHUP };
	const struct timespec now = {};
	sigset_t set;
	int signo;

	sigemptyset(&set);
	for (size_t i = 0; i < LENGTH(typed); i++)
		sigaddset(&set, typed[i]);
	while ((signo = sigtimedwait(&set, nullptr, &now)) != -1)
		kill(pid, signo);
}

/*
 * The command stays in the caller's group, so the terminal treats it as it
 * would have.  It waits at a gate until KILL to that group would miss us.
 * We leave the session too, or the group could never become orphaned.
 */
static pid_t
start_in_callers_group(char *stack_top)
{
	pid_t pid;

	if (pipe2(child.gate, O_CLOEXEC) == -1 ||
	    (pid = process_start(child_run, stack_top, CLONE_VM)) == -1 ||
	    setsid() == -1)
		return -1;
	typed_signals_pass_on(pid);
	if (write(child.gate[1], "", 1) != 1)
		return -1;
	exec_await();
	return pid;
}

pid_t
launch_command(const struct launch *launch, const struct record *record,
    const struct tripwire *wire)
{
	const size_t size = command_stack_size(launch->argv);
	char *stack = mmap(nullptr, size, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

	if (stack == MAP_FAILED)
		return -1;
	child = (struct child){ .launch = launch,
		.record = record,
		.wire = wire,
		.in_our_memory = 1 };
	return launch->on_terminal ? start_in_callers_group(stack + size) :
				     start_in_new_group(stack + size);
}
