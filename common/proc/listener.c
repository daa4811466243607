#include <sys/socket.h>

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "proc/descriptors.h"
#include "proc/listener.h"
#include "proc/netfiles.h"
#include "proc/parallel.h"
#include "proc/procfs.h"
#include "proc/sockdiag.h"

static const struct socket_table tables[] = {
	{ "net/tcp", PROTOCOL_TCP, AF_INET },
	{ "net/tcp6", PROTOCOL_TCP, AF_INET6 },
	{ "net/udp", PROTOCOL_UDP, AF_INET },
	{ "net/udp6", PROTOCOL_UDP, AF_INET6 },
	{ "net/unix", PROTOCOL_UNIX, AF_UNIX },
};

struct inodes {
	ino_t *at;
	size_t count;
};

/* Netlink is many times faster, but answers only for our own namespace. */
static int
namespace_load(struct listeners *listeners, pid_t pid, int port)
{
	size_t kept = listeners->count;

	for (size_t i = 0; i < LENGTH(tables); i++) {
		if (port != 0 && tables[i].protocol == PROTOCOL_UNIX)
			continue;
		if (pid != getpid() ||
		    sockdiag_read(&tables[i], listeners) == -1) {
			listeners->count = kept;
			if (netfiles_read(&tables[i], pid, listeners) == -1 &&
			    errno != ENOENT)
				return -1;
		}
		for (size_t j = kept; j < listeners->count; j++)
			if (port == 0 || listeners->at[j].port == port)
				listeners->at[kept++] = listeners->at[j];
		listeners->count = kept;
	}
	return 0;
}

int
listeners_load(struct listeners *listeners, int port)
{
	return namespace_load(listeners, getpid(), port);
}

static int
socket_collect(const struct descriptor *each, void *context)
{
	struct inodes *inodes = context;
	const ino_t inode = descriptor_socket(each);

	return inode != 0 ? ARRAY_PUSH(inodes, inode) : 0;
}

static struct answer
sockets_ask(pid_t pid)
{
	struct inodes inodes = { 0 };
	int error =
	    descriptors_each(pid, socket_collect, &inodes) == -1 ? errno : 0;

	if (error != 0 && getpgid(pid) == -1 && errno == ESRCH)
		error = 0; /* it has ended, and so holds nothing */
	return (struct answer){ inodes.at, inodes.count * sizeof(ino_t),
		error };
}

static int
inode_compare(const void *left, const void *right)
{
	const struct listener *a = left, *b = right;

	return (a->inode > b->inode) - (a->inode < b->inode);
}

static int
answers_match(struct listeners *known, const struct pids *pids,
    const struct answer *answers, struct listeners *held, struct pidset *unread)
{
	if (known->count > 0)
		qsort(known->at, known->count, sizeof(*known->at),
		    inode_compare);
	for (size_t i = 0; i < pids->count; i++) {
		const ino_t *inodes = answers[i].data;

		if (answers[i].error != 0 &&
		    pidset_add(unread, pids->at[i]) == -1)
			return -1;
		for (size_t j = 0;
		     known->count > 0 && j < answers[i].size / sizeof(*inodes);
		     j++) {
			struct listener key, *found;

			key.inode = inodes[j];
			found = bsearch(&key, known->at, known->count,
			    sizeof(key), inode_compare);
			if (found == NULL || found->pid == pids->at[i])
				continue;
			found->pid = pids->at[i];
			if (ARRAY_PUSH(held, *found) == -1)
				return -1;
		}
	}
	return 0;
}

int
listeners_held(struct listeners *known, const struct pids *pids,
    struct listeners *held, struct pidset *unread)
{
	struct answer *answers = parallel_ask(pids, sockets_ask, false);
	int result = answers == NULL ?
	    -1 :
	    answers_match(known, pids, answers, held, unread);

	parallel_free(answers, pids->count);
	return result;
}

static int
namespace_visit(struct inodes *visited, pid_t pid, int port,
    struct listeners *known)
{
	struct stat st;

	if (procfs_stat(pid, "ns/net", &st) == -1 &&
	    ((pid = procfs_other_thread(pid)) == -1 ||
		procfs_stat(pid, "ns/net", &st) == -1))
		return procfs_is_fault(errno) ? -1 : 0;
	ARRAY_FOREACH(inode, visited)
		if (*inode == st.st_ino)
			return 0;
	if (ARRAY_PUSH(visited, st.st_ino) == -1)
		return -1;
	return visited->count == 1 ? 0 : namespace_load(known, pid, port);
}

/* No table is read until some process turns out to hold a socket. */
int
listeners_find(const struct pids *pids, int port, struct listeners *held,
    struct pidset *unread)
{
	struct answer *answers = parallel_ask(pids, sockets_ask, false);
	struct listeners known = { 0 };
	struct inodes visited = { 0 };
	int result = answers == NULL ? -1 : 0;
	bool loaded = false;

	for (size_t i = 0; result == 0 && i < pids->count; i++) {
		if (answers[i].size == 0)
			continue;
		if ((!loaded &&
			(listeners_load(&known, port) == -1 ||
			    namespace_visit(&visited, getpid(), port, &known) ==
				-1)) ||
		    namespace_visit(&visited, pids->at[i], port, &known) == -1)
			result = -1;
		loaded = true;
	}
	if (result == 0)
		result = answers_match(&known, pids, answers, held, unread);
	parallel_free(answers, pids->count);
	free(known.at);
	free(visited.at);
	return result;
}
