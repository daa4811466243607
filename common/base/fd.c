#include <sys/syscall.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "proc/procfs.h"

int
fd_reserve_standard(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) == -1 && errno == EBADF &&
		    open("/dev/null", O_RDWR | O_CLOEXEC) == -1)
			return -1;
	return 0;
}

static int
range_close(int first, int last)
{
	struct pids open_fds = { 0 };

	if (first > last || syscall(SYS_close_range, first, last, 0) == 0)
		return 0;
	close(first); /* the list needs a free descriptor */

	int result = procfs_list(getpid(), "fd", &open_fds);

	ARRAY_FOREACH(fd, &open_fds)
		if (*fd >= first && *fd <= last)
			close(*fd);
	free(open_fds.at);
	return result;
}

int
fd_close_except(const int *keep, size_t count)
{
	for (int first = 0, result = 0;;) {
		int kept = INT_MAX;

		for (size_t i = 0; i < count; i++)
			if (keep[i] >= first && keep[i] < kept)
				kept = keep[i];
		if (range_close(first, kept - 1) == -1)
			result = -1;
		if (kept == INT_MAX)
			return result;
		first = kept + 1;
	}
}

void
fd_close(int fd)
{
	int saved = errno;

	if (fd != -1)
		close(fd);
	errno = saved;
}
