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
