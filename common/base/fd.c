#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/fd.h"

int
fd_reserve_standard(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) == -1 && errno == EBADF &&
		    open("/dev/null", O_RDWR | O_CLOEXEC) == -1)
			return -1;
	return 0;
}

void
fd_close(int fd)
{
	int saved = errno;

	if (fd != -1)
		close(fd);
	errno = saved;
}
