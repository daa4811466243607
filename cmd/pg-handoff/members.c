#include <errno.h>

#include "base/array.h"
#include "job/tree.h"
#include "members.h"

bool
inodes_have(const struct inodes *inodes, ino_t inode)
{
	ARRAY_FOREACH(each, inodes)
		if (*each == inode)
			return true;
	return false;
}

/* A member that ends meanwhile may have left its socket to a new child. */
int
members_sockets(const struct proc *guard, struct inodes *inodes)
{
	struct tree members = { .reaper = *guard };
	int result = tree_trace(&members);

	ARRAY_FOREACH(member, &members)
		if (descriptors_sockets(member->proc.pid, inodes) == -1)
			result = -1;
	tree_free(&members);
	return result;
}
