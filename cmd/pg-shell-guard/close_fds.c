#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/syscalls.h"
#include "close_fds.h"
#include "proc/descriptors.h"

static int
range_close(int first, int last)
{
	struct pids open_fds = {};

	if (first > last || syscall(SYS_close_range, first, last, 0) == 0)
		return 0;
	close(first); /* the list needs a free descriptor */

	int result = descriptors_list(getpid(), &open_fds);

	ARRAY_FOREACH(fd, &open_fds)
		if (*fd >= first && *fd <= last)
			close(*fd);
	free(open_fds.at);
	return result;
}

int
close_all_except(const int *keep, size_t count)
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
