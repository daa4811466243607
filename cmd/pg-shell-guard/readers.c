#include <sys/socket.h>
#include <sys/syscall.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "proc/descriptors.h"
#include "proc/glance.h"
#include "proc/memory.h"
#include "proc/netfiles.h"
#include "readers.h"

/* An idle program ticks and logs too, but less than this in a READER_PAUSE. */
enum { WORK_TICKS = 5, WORK_BYTES = 4096 };

/* Threads wake each other by writing this many bytes to an eventfd(2). */
enum { WAKE_BYTES = 8 };

struct search {
	struct listeners listeners;
	bool loaded;
};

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
	struct search search = {};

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
		const struct input input = input_of(pid, own);

		if (pidset_has(fed, member->proc.ppid) ||
		    (!pidset_has(excluded, pid) && input.inode != 0 &&
			(!only_open || input_flow(pid, input).open)))
			pidset_add(fed, pid);
	}
}

void
readers_find(const struct tree *tree, struct input own, bool only_open,
    struct pidset *readers)
{
	struct pidset fed = {}, servers = {};

	fed_find(tree, own, false, &servers, &fed);
	servers_find(tree, &fed, &servers);
	fed_find(tree, own, only_open, &servers, readers);
	pidset_free(&fed);
	pidset_free(&servers);
}

static bool
sleeps_in_write(pid_t tid)
{
	static const long writes[] = { SYS_write, SYS_writev, SYS_sendto,
		SYS_sendmsg, SYS_sendfile };
	struct call call;

	if (memory_call(tid, &call) == 0)
		for (size_t i = 0; i < LENGTH(writes); i++)
			if (call.number == writes[i])
				return true;
	return false;
}

/* An event loop waits for room without sleeping in write(2). */
static bool
waits_to_write(pid_t pid)
{
	struct pids threads = {};
	bool waits = glance_writes(pid).bytes > 0 && output_is_full(pid);

	proc_threads(pid, &threads);
	ARRAY_FOREACH(tid, &threads)
		waits = waits || sleeps_in_write(*tid);
	free(threads.at);
	return waits;
}

static bool
has_unread(pid_t pid, struct input own)
{
	return input_flow(pid, input_of(pid, own)).unread;
}

void
readers_note(const struct tree *readers, struct input own, struct work *work)
{
	ARRAY_FOREACH(reader, readers)
		work->given_output |= has_unread(reader->proc.pid, own) ||
		    (reader->proc.forked && reader->proc.ppid == getpid() &&
			proc_is_shell(reader->proc.pid));
}

/*
 * Returns a number that changes whenever the reader may have passed something
 * on.  One that was given output may be filling a buffer, so any move counts.
 */
static int64_t
stirs_count(const struct proc *proc, struct writes writes, bool given_output)
{
	return writes.bytes -
	    (proc->threads > 1 ? WAKE_BYTES * writes.calls : 0) +
	    (given_output ? glance_sleeps(proc->pid) : 0);
}

enum activity
readers_activity(const struct tree *readers, struct input own,
    struct work *work)
{
	struct effort now = {};
	int64_t stirs = 0;
	bool holding = false, running = false;

	readers_note(readers, own, work);
	ARRAY_FOREACH(reader, readers) {
		const struct proc *proc = &reader->proc;
		const struct writes writes = glance_writes(proc->pid);

		holding = holding || has_unread(proc->pid, own) ||
		    waits_to_write(proc->pid);
		running |= proc->state == 'R' || proc->state == 'D';
		now.written += writes.bytes;
		now.cpu += proc->cpu;
		stirs += stirs_count(proc, writes, work->given_output);
	}
	/* An idle program is caught running now and then, but not twice. */
	const bool runs_on = running && (work->running || !work->measured);

	if (!work->measured)
		work->effort = now;
	else if (stirs != work->stirs)
		work->stirring_until = clock_after(READER_PAUSE);
	work->running = running;
	work->measured = true;
	work->stirs = stirs;
	if (holding || now.cpu >= work->effort.cpu + WORK_TICKS ||
	    llabs(now.written - work->effort.written) >=
		(work->given_output ? 1 : WORK_BYTES)) {
		work->effort = now;
		work->busy_until = clock_after(READER_PAUSE);
	}
	if (readers->count == 0)
		return ACTIVITY_IDLE;
	if (runs_on || !clock_passed(work->busy_until))
		return ACTIVITY_BUSY;
	return running || !clock_passed(work->stirring_until) ?
	    ACTIVITY_STIRRING :
	    ACTIVITY_IDLE;
}
