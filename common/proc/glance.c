#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proc/glance.h"
#include "proc/procfs.h"

bool
glance_finds_us(void)
{
	char pid[16];

	return procfs_link(0, "self", pid, sizeof(pid)) > 0 &&
	    atoi(pid) == getpid();
}

static int64_t
number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found != nullptr ? strtoll(found + strlen(label), nullptr, 10) :
				  0;
}

struct writes
glance_writes(pid_t pid)
{
	char text[256] = "";

	procfs_read(pid, "io", text, sizeof(text));
	return (struct writes){ number_after(text, "wchar:"),
		number_after(text, "syscw:") };
}

int64_t
glance_sleeps(pid_t pid)
{
	char text[4096] = "";

	procfs_read(pid, "status", text, sizeof(text));
	return number_after(text, "\nvoluntary_ctxt_switches:");
}

bool
glance_read_only(pid_t pid, int fd)
{
	char file[32], text[256];
	unsigned flags;

	snprintf(file, sizeof(file), "fdinfo/%d", fd);
	return procfs_read(pid, file, text, sizeof(text)) > 0 &&
	    sscanf(text, "pos: %*d flags: %o", &flags) == 1 &&
	    (flags & (O_ACCMODE | O_PATH)) == O_RDONLY;
}
