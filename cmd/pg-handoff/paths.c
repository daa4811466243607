#include <sys/inotify.h>

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/msg.h"
#include "base/retry.h"
#include "paths.h"

/* How often to look at a path whose change no watch would report. */
static constexpr msec_t LOOK_PAUSE = SECOND;

static const char *
spare_name(const struct slot *slot, char spare[PATH_MAX])
{
	const char *path = slot->address.un.sun_path,
		   *slash = strrchr(path, '/');
	const int folder = slash != nullptr ? (int)(slash + 1 - path) : 0;

	snprintf(spare, PATH_MAX, "%.*s.%s.pg-handoff", folder, path,
	    path + folder);
	return spare;
}

static bool
has_spare(const struct slot *slot)
{
	char spare[PATH_MAX];
	struct stat st;

	return RETRY(lstat(spare_name(slot, spare), &st)) == 0 &&
	    st.st_dev == slot->path_device && st.st_ino == slot->path_inode;
}

/*
 * Returns true if another file is in the way for now.  A spare that leads
 * elsewhere was left by a pg-handoff that was killed.
 */
static bool
path_mend(const struct slot *slot)
{
	const char *path = slot->address.un.sun_path;
	const bool spared = has_spare(slot), present = slot_has_path(slot);
	char spare[PATH_MAX];

	spare_name(slot, spare);
	if (present && !spared) {
		unlink(spare);
		(void)!link(path, spare);
	} else if (spared && !present) {
		if (link(spare, path) == -1)
			return true;
		msg_log("the socket '%s' was removed; it is back", path);
	}
	return false;
}

/* The file itself is watched, so that nothing else in its folder wakes us. */
void
paths_add(struct paths *paths, const struct slot *slot)
{
	if (slot->path_inode == 0 || ARRAY_PUSH(paths, *slot) == -1)
		return;
	paths->at[paths->count - 1].fd = -1;
	path_mend(slot);
	if (paths->watch == -1)
		paths->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	paths->unwatched |=
	    inotify_add_watch(paths->watch, slot->address.un.sun_path,
		IN_ATTRIB | IN_MOVE_SELF) == -1;
}

void
paths_mend(struct paths *paths)
{
	char events[4096];

	if (paths->watch != -1)
		(void)!read(paths->watch, events, sizeof(events));
	paths->blocked = false;
	ARRAY_FOREACH(slot, paths)
		paths->blocked |= !paths->removing && path_mend(slot);
}

void
paths_wait(const struct paths *paths, struct waits *waits)
{
	waits_add(waits, paths->watch, POLLIN);
	if (paths->blocked || paths->unwatched)
		waits_until(waits, clock_after(LOOK_PAUSE));
}

void
paths_remove(struct paths *paths)
{
	char spare[PATH_MAX];

	paths->removing = true;
	ARRAY_FOREACH(slot, paths) {
		if (has_spare(slot))
			RETRY(unlink(spare_name(slot, spare)));
		if (slot->origin == ORIGIN_BOUND && slot_has_path(slot))
			RETRY(slot_remove_stale(&slot->address) ? 0 : -1);
	}
}
