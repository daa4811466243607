#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "proc/caller.h"
#include "proc/procfs.h"

static int
field_read(pid_t tid, const char *file, const char *label, int base)
{
	char text[512];
	const char *field = procfs_read(tid, file, text, sizeof(text)) > 0 ?
	    strstr(text, label) :
	    NULL;

	return field != NULL ? (int)strtol(field + strlen(label), NULL, base) :
			       -1;
}

pid_t
caller_process(pid_t tid)
{
	return field_read(tid, "status", "\nTgid:", 10);
}

int
caller_fd_flags(pid_t tid, int fd)
{
	char file[32];

	snprintf(file, sizeof(file), "fdinfo/%d", fd);
	return field_read(tid, file, "\nflags:", 8);
}

bool
caller_is_elsewhere(pid_t tid)
{
	struct stat ours, theirs;

	return procfs_stat(0, "self/ns/net", &ours) == 0 &&
	    procfs_stat(tid, "ns/net", &theirs) == 0 &&
	    ours.st_ino != theirs.st_ino;
}
