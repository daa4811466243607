/* --port and --socket: from a port or a path to the processes that listen. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "select/port_or_socket.h"

enum fit { FIT_NONE, FIT_BY_NAME, FIT_EXACT };

/* Returns the place's path, or null if it is a port or an abstract name. */
static const char *
place_file(const struct criterion *place)
{
	if (place->number != 0 || place->text == nullptr ||
	    place->text[0] == '@')
		return nullptr;
	return place->text;
}

/*
 * Only netlink gives a socket's file, and on btrfs with another device than
 * stat(2) has.  Failing that, its name has to tell.
 */
static enum fit
socket_fit(const struct listener *listener, const struct criterion *place,
    const struct stat *file)
{
	const bool same = listener->file == (uint32_t)file->st_ino;
	const bool abstract = place_file(place) == nullptr;

	if (abstract ? strcmp(listener->address, place->text) == 0 :
		       same && listener->device == file->st_dev)
		return FIT_EXACT;
	if (abstract || listener->protocol != PROTOCOL_UNIX ||
	    (!same && listener->file != 0))
		return FIT_NONE;
	return listener_leads_to(listener, file) ? FIT_BY_NAME : FIT_NONE;
}

/* Keeps those that fit best. */
static enum fit
sockets_keep(struct listeners *listeners, const struct criterion *place,
    const struct stat *file, enum fit best)
{
	size_t kept = 0;

	ARRAY_FOREACH(listener, listeners) {
		const enum fit fit = socket_fit(listener, place, file);

		if (fit > best) {
			best = fit;
			kept = 0;
		}
		if (fit == best)
			listeners->at[kept++] = *listener;
	}
	listeners->count = kept;
	return best;
}

/* A port or an abstract name is of one network namespace; a file is not. */
static int
place_read(struct holdings *holdings, const struct criterion *place,
    const struct pids *members)
{
	const char *path = place_file(place);
	struct stat file = {};

	if (path != nullptr && stat(path, &file) == -1)
		return errno == ENOENT || errno == ENOTDIR ? 0 : -1;
	if (holdings_read(holdings, members, place->number,
		members != nullptr || path != nullptr) == -1)
		return -1;
	if (place->number != 0 || place->text == nullptr)
		return 0;

	const enum fit best =
	    sockets_keep(&holdings->known, place, &file, FIT_BY_NAME);

	sockets_keep(&holdings->held, place, &file, best);
	/* One has replaced the other's file, and we cannot see which. */
	if (best == FIT_BY_NAME && holdings->known.count > 1)
		holdings->held.count = 0;
	return 0;
}

/* The tree of pid 1 would be the whole machine, so that one stands alone. */
static int
holders_add(struct targets *targets, const struct listeners *held)
{
	struct pidset holders = {};
	int result = 0;

	for (size_t i = 0; result == 0 && i < held->count; i++) {
		const pid_t pid = held->at[i].pid;
		struct proc proc;

		if (pid == getpid() || pidset_has(&holders, pid) ||
		    proc_read(pid, &proc) == -1)
			continue;
		result = pidset_add(&holders, pid);
		if (result == 0 &&
		    (proc.ppid == 1 || !pidset_has(&holders, proc.ppid)) &&
		    (result = targets_add_tree(targets, &proc)) == 0)
			targets->at[targets->count - 1].traced = pid == 1;
	}
	pidset_free(&holders);
	return result;
}

/* A listener with no holder may have just been closed, so look twice. */
int
place_holders(struct targets *targets, const struct criterion *place)
{
	struct holdings found = {};
	int result = place_read(&found, place, nullptr);

	if (result == 0 && found.known.count > 0 && found.held.count == 0) {
		holdings_free(&found);
		result = place_read(&found, place, nullptr);
	}
	if (result == 0 && found.known.count > 0 && found.held.count == 0) {
		struct target hidden = { .kind = TARGET_HIDDEN,
			.sockets = found.known };

		found.known.at = nullptr;
		result = targets_take(targets, &hidden, 0);
	} else if (result == 0)
		result = holders_add(targets, &found.held);
	holdings_free(&found);
	return result;
}

static int
place_narrow(struct selection *selection, const struct criterion *place)
{
	struct holdings found = {};
	struct pidset holders = {};
	struct pids pids = {};
	int result = targets_pids(&selection->targets, &pids);

	if (result == 0 && pids.count > 0)
		result = place_read(&found, place, &pids);
	ARRAY_FOREACH(listener, &found.held)
		result |= pidset_add(&holders, listener->pid);
	ARRAY_FOREACH(pid, &pids)
		if (found.held.count == 0 && selection->status != EXIT_FAILED &&
		    pidset_has(&found.unread, *pid))
			selection_fail(selection, EXIT_FAILED,
			    "cannot tell what process %d listens on; try as root",
			    *pid);
	targets_keep(&selection->targets, target_has_member_in, &holders);
	pidset_free(&holders);
	holdings_free(&found);
	free(pids.at);
	return result;
}

int
place_apply(struct search *search, const struct criterion *place)
{
	struct selection *selection = search->selection;
	const char *path = place_file(place);

	if (path != nullptr && access(path, F_OK) == -1 && errno != ENOENT &&
	    errno != ENOTDIR) {
		selection_fail(selection, EXIT_FAILED,
		    "cannot look at the socket '%.300s': %m", path);
		targets_free(&selection->targets);
	} else if ((search->narrowing ?
			   place_narrow(selection, place) :
			   place_holders(&selection->targets, place)) == -1)
		return -1;
	if (selection_is_unexplained(selection))
		selection_fail(selection, EXIT_NO_MATCH,
		    "nothing %slistens on %s %s",
		    search->narrowing ? "that was selected " : "",
		    place->text != nullptr ? place->selector->option.name :
					     "any",
		    place->text ?: "socket");
	return 0;
}

const struct criterion *
query_place(const struct query *query)
{
	const struct criterion *source = query_source(query);

	return source != nullptr && source->selector->apply == place_apply ?
	    source :
	    nullptr;
}
