#include <sys/socket.h>

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/fd.h"
#include "proc/descriptors.h"
#include "proc/listener.h"
#include "proc/netfiles.h"
#include "proc/parallel.h"
#include "proc/procfs.h"
#include "proc/sockdiag.h"
#include "proc/table.h"

static const struct socket_table tables[] = {
	{ "net/tcp", PROTOCOL_TCP, AF_INET },
	{ "net/tcp6", PROTOCOL_TCP, AF_INET6 },
	{ "net/udp", PROTOCOL_UDP, AF_INET },
	{ "net/udp6", PROTOCOL_UDP, AF_INET6 },
	{ "net/unix", PROTOCOL_UNIX, AF_UNIX },
};

/* A network namespace, by its inode, and a process in it. */
struct resident {
	ino_t namespace;
	pid_t pid;
};

/* Netlink is many times faster, but answers only from inside a namespace. */
static int
namespace_load(struct listeners *listeners, struct resident from, int port,
    bool inside)
{
	size_t kept = listeners->count;

	for (size_t i = 0; i < LENGTH(tables); i++) {
		if (port != 0 && tables[i].protocol == PROTOCOL_UNIX)
			continue;
		if (!inside || sockdiag_read(&tables[i], listeners) == -1) {
			listeners->count = kept;
			if (netfiles_read(&tables[i], from.pid, listeners) ==
				-1 &&
			    errno != ENOENT)
				return -1;
		}
		for (size_t j = kept; j < listeners->count; j++)
			if (port == 0 || listeners->at[j].port == port) {
				listeners->at[kept] = listeners->at[j];
				listeners->at[kept++].namespace =
				    from.namespace;
			}
		listeners->count = kept;
	}
	return 0;
}

int
listeners_load(struct listeners *listeners, int port)
{
	const struct resident self = { 0, getpid() };

	return namespace_load(listeners, self, port, true);
}

/* Enters the namespace for a moment, if we may, and may also come back. */
static int
namespace_visit(struct listeners *listeners, struct resident from, int port)
{
	const int home = procfs_open(getpid(), "ns/net", O_RDONLY),
		  away = procfs_open(from.pid, "ns/net", O_RDONLY);
	const bool inside =
	    setns(home, CLONE_NEWNET) == 0 && setns(away, CLONE_NEWNET) == 0;

	fd_close(away);

	int result = namespace_load(listeners, from, port, inside);

	if (inside && setns(home, CLONE_NEWNET) == -1)
		result = -1;
	fd_close(home);
	return result;
}

static struct answer
sockets_ask(pid_t pid)
{
	struct inodes inodes = {};
	int error = descriptors_sockets(pid, &inodes) == -1 ? errno : 0;

	if (error != 0 && getpgid(pid) == -1 && errno == ESRCH)
		error = 0; /* it has ended, and so holds nothing */
	return (struct answer){ inodes.at, inodes.count * sizeof(ino_t),
		error };
}

/* Compares inodes, and so listeners or residents, which begin with one. */
static int
inode_compare(const void *left, const void *right)
{
	const ino_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

static int
holders_match(struct holdings *holdings, const struct pids *pids,
    const struct answer *answers)
{
	struct listeners *known = &holdings->known;

	if (known->count > 0)
		qsort(known->at, known->count, sizeof(*known->at),
		    inode_compare);
	for (size_t i = 0; i < pids->count; i++) {
		const struct inodes sockets = { answers[i].data,
			known->count > 0 ? answers[i].size / sizeof(ino_t) :
					   0 };

		if (answers[i].error != 0 &&
		    pidset_add(&holdings->unread, pids->at[i]) == -1)
			return -1;
		ARRAY_FOREACH(inode, &sockets) {
			struct listener *found = bsearch(inode, known->at,
			    known->count, sizeof(*found), inode_compare);

			if (found == nullptr || found->pid == pids->at[i])
				continue;
			found->pid = pids->at[i];
			if (ARRAY_PUSH(&holdings->held, *found) == -1)
				return -1;
		}
	}
	return 0;
}

/* One that has ended, or that we may not read, is in namespace 0. */
static int
resident_read(pid_t pid, struct resident *resident)
{
	struct stat st;

	*resident = (struct resident){};
	if (procfs_stat(pid, "ns/net", &st) == -1 &&
	    ((pid = procfs_other_thread(pid)) == -1 ||
		procfs_stat(pid, "ns/net", &st) == -1))
		return procfs_is_fault(errno) ? -1 : 0;
	*resident = (struct resident){ st.st_ino, pid };
	return 0;
}

/* Loads, once each, the other namespaces in which one of them has a socket. */
static int
abroad_load(struct listeners *known, const struct pids *pids,
    const struct answer *answers, int port)
{
	struct resident self, *all = calloc(pids->count + 1, sizeof(*all));
	int result = all != nullptr ? resident_read(getpid(), &self) : -1;
	size_t count = 1;

	for (size_t i = 0; result == 0 && i < pids->count; i++)
		if (answers[i].size > 0)
			result = resident_read(pids->at[i], &all[count++]);
	if (result == 0)
		qsort(all, count, sizeof(*all), inode_compare);
	for (size_t i = 1; result == 0 && i < count; i++)
		if (all[i].namespace != all[i - 1].namespace &&
		    all[i].namespace != self.namespace)
			result = namespace_visit(known, all[i], port);
	free(all);
	return result;
}

int
holdings_read(struct holdings *holdings, const struct pids *pids, int port,
    bool abroad)
{
	struct pids all = {};
	struct answer *answers = nullptr;
	int result = listeners_load(&holdings->known, port);

	if (result == -1 || (!abroad && holdings->known.count == 0))
		return result;
	if (pids == nullptr) {
		result = table_list(&all);
		pids = &all;
	}
	if (result == -1 ||
	    (answers = parallel_ask(pids, sockets_ask, false)) == nullptr ||
	    (abroad &&
		abroad_load(&holdings->known, pids, answers, port) == -1) ||
	    holders_match(holdings, pids, answers) == -1)
		result = -1;
	parallel_free(answers, pids->count);
	free(all.at);
	return result;
}

void
holdings_free(struct holdings *holdings)
{
	free(holdings->known.at);
	free(holdings->held.at);
	pidset_free(&holdings->unread);
	*holdings = (struct holdings){};
}

bool
listener_leads_to(const struct listener *listener, const struct stat *file)
{
	char path[sizeof(listener->address) + sizeof("root/")];
	struct stat st;

	snprintf(path, sizeof(path), "%s/%s",
	    listener->address[0] == '/' ? "root" : "cwd", listener->address);
	return procfs_stat(listener->pid ?: getpid(), path, &st) == 0 &&
	    st.st_ino == file->st_ino && st.st_dev == file->st_dev;
}
