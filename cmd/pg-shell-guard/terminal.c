#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "job/tree.h"
#include "proc/descriptors.h"
#include "terminal.h"

/* Returns a new descriptor, or -1.  A sandbox may have no /dev/tty. */
static int
terminal_open(void)
{
	const int tty = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (tty != -1 || errno == ENXIO)
		return tty;
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (tcgetpgrp(fd) != -1)
			return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return -1;
}

void
terminal_note(struct terminal *terminal)
{
	const int tty = terminal_open();

	*terminal = (struct terminal){ .present = tty != -1 };
	if (tty == -1)
		return;
	terminal->foreground = tcgetpgrp(tty) == getpgrp() &&
	    tcgetattr(tty, &terminal->modes) == 0;
	close(tty);
}

static int
keyboard_visit(const struct descriptor *each, void *)
{
	return each->fd != STDOUT_FILENO && each->fd != STDERR_FILENO &&
	    (strncmp(each->link, "/dev/tty", 8) == 0 ||
		strncmp(each->link, "/dev/pts/", 9) == 0);
}

/* A pager opens the terminal to read keys, where tee only writes to it. */
static bool
pipeline_has_terminal(void)
{
	struct tree ancestors = {};
	struct pids pids = {};
	bool has = false;

	tree_add_ancestors(&ancestors);
	table_list(&pids);
	ARRAY_FOREACH(pid, &pids)
		if (getpgid(*pid) == getpgrp() && *pid != getpid() &&
		    tree_find(&ancestors, *pid) == nullptr &&
		    !proc_is_shell(*pid))
			has |= descriptors_each(*pid, keyboard_visit,
				   nullptr) == 1;
	tree_free(&ancestors);
	free(pids.at);
	return has;
}

/* Modes without lines or echo were another program's, and only for a time. */
static bool
modes_worth_restoring(const struct termios *then, int tty)
{
	struct termios now;

	return (then->c_lflag & ICANON) && (then->c_lflag & ECHO) &&
	    tcgetattr(tty, &now) == 0 &&
	    (now.c_lflag != then->c_lflag || now.c_iflag != then->c_iflag ||
		now.c_oflag != then->c_oflag ||
		memcmp(now.c_cc, then->c_cc, sizeof(now.c_cc)) != 0);
}

void
terminal_restore(const struct terminal *terminal)
{
	const int tty = terminal->foreground ? terminal_open() : -1;

	if (tty == -1)
		return;

	const pid_t holder = tcgetpgrp(tty);

	/* A shell in the job has given the terminal to a group that is gone. */
	if (holder > 1 && killpg(holder, 0) == -1 && errno == ESRCH)
		tcsetpgrp(tty, getpgrp());
	if (tcgetpgrp(tty) == getpgrp() &&
	    modes_worth_restoring(&terminal->modes, tty) &&
	    !pipeline_has_terminal())
		tcsetattr(tty, TCSANOW, &terminal->modes);
	close(tty);
}
