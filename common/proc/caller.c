#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "proc/caller.h"
#include "proc/procfs.h"

enum { NET_BIND_SERVICE = 1 << 10 };

static long long
field_read(pid_t tid, const char *file, const char *label, int base)
{
	char text[4096];
	const char *field = procfs_read(tid, file, text, sizeof(text)) > 0 ?
	    strstr(text, label) :
	    nullptr;

	return field != nullptr ?
	    strtoll(field + strlen(label), nullptr, base) :
	    -1;
}

pid_t
caller_process(pid_t tid)
{
	return (pid_t)field_read(tid, "status", "\nTgid:", 10);
}

int
caller_fd_flags(pid_t tid, int fd)
{
	char file[32];

	snprintf(file, sizeof(file), "fdinfo/%d", fd);
	return (int)field_read(tid, file, "\nflags:", 8);
}

static bool
namespace_differs(pid_t tid, const char *file)
{
	struct stat ours, theirs;

	return procfs_stat(getpid(), file, &ours) == 0 &&
	    procfs_stat(tid, file, &theirs) == 0 &&
	    ours.st_ino != theirs.st_ino;
}

bool
caller_may_bind_low(pid_t tid)
{
	const long long held = field_read(tid, "status", "\nCapEff:", 16);

	return held != -1 && (held & NET_BIND_SERVICE) &&
	    !namespace_differs(tid, "ns/user");
}

bool
caller_is_elsewhere(pid_t tid)
{
	return namespace_differs(tid, "ns/net");
}
