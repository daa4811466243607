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

uint64_t
glance_written(pid_t pid)
{
	char text[128];
	const char *field = procfs_read(pid, "io", text, sizeof(text)) > 0 ?
	    strstr(text, "wchar:") :
	    NULL;

	return field != NULL ? strtoull(field + strlen("wchar:"), NULL, 10) : 0;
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
