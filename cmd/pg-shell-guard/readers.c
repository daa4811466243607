#include <sys/socket.h>

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "proc/descriptors.h"
#include "proc/glance.h"
#include "proc/netfiles.h"
#include "readers.h"

/* An idle runtime ticks too, but uses less than this in a READER_PAUSE. */
enum { WORK_TICKS = 5 };

struct search {
	struct listeners listeners;
	bool loaded;
};

static bool
is_fed_by_job(struct input input, struct input own)
{
	return input.inode != 0 && input.inode != own.inode;
}

/* Not UDP, where a socket that only sends looks the same as a listener. */
static int
listener_visit(const struct descriptor *each, void *context)
{
	static const struct socket_table tables[] = {
		{ "net/tcp", PROTOCOL_TCP, AF_INET },
		{ "net/tcp6", PROTOCOL_TCP, AF_INET6 },
		{ "net/unix", PROTOCOL_UNIX, AF_UNIX },
	};
	struct search *search = context;
	const ino_t inode = descriptor_socket(each);

	if (inode == 0)
		return 0;
	for (size_t i = 0; !search->loaded && i < LENGTH(tables); i++)
		netfiles_read(&tables[i], each->tid, &search->listeners);
	search->loaded = true;
	ARRAY_FOREACH(listener, &search->listeners)
		if (listener->inode == inode)
			return 1;
	return 0;
}

/* Adds those that listen, and their ancestors, which stand before them. */
static void
servers_find(const struct tree *tree, const struct pidset *among,
    struct pidset *servers)
{
	struct search search = { 0 };

	for (size_t i = tree->count; i > 0; i--) {
		const struct proc *proc = &tree->at[i - 1].proc;

		if (pidset_has(servers, proc->pid) ||
		    (pidset_has(among, proc->pid) &&
			descriptors_each(proc->pid, listener_visit, &search) ==
			    1)) {
			pidset_add(servers, proc->pid);
			pidset_add(servers, proc->ppid);
		}
	}
	free(search.listeners.at);
}

/* Adds those that the job feeds, unless excluded, and their descendants. */
static void
fed_find(const struct tree *tree, struct input own, bool only_open,
    const struct pidset *excluded, struct pidset *fed)
{
	ARRAY_FOREACH(member, tree) {
		const pid_t pid = member->proc.pid;
		const struct input input = input_of(pid);

		if (pidset_has(fed, member->proc.ppid) ||
		    (!pidset_has(excluded, pid) && is_fed_by_job(input, own) &&
			(!only_open || input_flow(pid, input).open)))
			pidset_add(fed, pid);
	}
}

void
readers_find(const struct tree *tree, struct input own, bool only_open,
    struct pidset *readers)
{
	struct pidset fed = { 0 }, servers = { 0 };

	fed_find(tree, own, false, &servers, &fed);
	servers_find(tree, &fed, &servers);
	fed_find(tree, own, only_open, &servers, readers);
	pidset_free(&fed);
	pidset_free(&servers);
}

bool
readers_busy(const struct tree *readers, struct input own, struct work *work)
{
	struct work now = { .measured = true };
	bool unread = false, running = false;

	ARRAY_FOREACH(reader, readers) {
		const struct proc *proc = &reader->proc;
		const struct input input = input_of(proc->pid);

		unread |= is_fed_by_job(input, own) &&
		    input_flow(proc->pid, input).unread;
		running |= proc->state == 'R' || proc->state == 'D';
		now.written += glance_written(proc->pid);
		now.cpu += proc->cpu;
	}
	if (!work->measured)
		*work = now;
	if (unread || now.written != work->written ||
	    now.cpu >= work->cpu + WORK_TICKS) {
		*work = now;
		work->busy_until = clock_after(READER_PAUSE);
	}
	return readers->count > 0 &&
	    (running || !clock_passed(work->busy_until));
}
