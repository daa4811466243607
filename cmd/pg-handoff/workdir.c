#include <sys/stat.h>

#include <dirent.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/msg.h"
#include "workdir.h"

/* How many folders above the working directory are searched for links. */
enum { LEVELS = 4 };

static void
name_add(struct workdir *workdir, const char *link, const char *rest)
{
	if (workdir->count < WORKDIR_NAMES_MAX &&
	    asprintf(&workdir->names[workdir->count++], "%s%s", link, rest) ==
		-1)
		msg_die(EXIT_WRAPPER, "cannot keep the working directory: %m");
}

/* Whoever can flip the link chooses what we run, so it must be no stranger. */
static bool
is_trusted(const char *link)
{
	struct stat own, target;

	return lstat(link, &own) == 0 && S_ISLNK(own.st_mode) &&
	    stat(link, &target) == 0 &&
	    (own.st_uid == 0 || own.st_uid == geteuid() ||
		own.st_uid == target.st_uid);
}

/* Adds each link in the folder that leads here, or to a folder on the way. */
static void
links_add(struct workdir *workdir, const char *folder, const char *here)
{
	char link[PATH_MAX], real[PATH_MAX];
	DIR *entries = opendir(folder);

	for (const struct dirent *entry;
	    entries != nullptr && (entry = readdir(entries)) != nullptr;) {
		if ((entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN) ||
		    !path_join(link, folder[1] != '\0' ? folder : "",
			entry->d_name) ||
		    !is_trusted(link) || realpath(link, real) == nullptr)
			continue;
		const size_t length = strlen(real);

		if (length > strlen(folder) &&
		    strncmp(here, real, length) == 0 &&
		    (here[length] == '\0' || here[length] == '/'))
			name_add(workdir, link, here + length);
	}
	if (entries != nullptr)
		closedir(entries);
}

/* systemd, sudo and env -C enter the real directory, and set no $PWD. */
static void
links_find(struct workdir *workdir, const char *here)
{
	char copy[PATH_MAX], *folder = copy;

	snprintf(copy, sizeof(copy), "%s", here);
	for (int level = 0; level < LEVELS && strcmp(folder, "/") != 0; level++)
		links_add(workdir, folder = dirname(folder), here);
	for (int i = 0; i < workdir->count; i++)
		msg_log(
		    "following the link '%s' to the working directory; -C names another",
		    workdir->names[i]);
}

void
workdir_find(struct workdir *workdir, const char *given)
{
	const char *pwd = getenv("PWD") ?: "";
	char here[PATH_MAX] = "/", path[PATH_MAX];

	if ((given == nullptr || given[0] != '/') &&
	    getcwd(here, sizeof(here)) == nullptr)
		msg_die(EXIT_WRAPPER, "cannot find the working directory: %m");
	/* $PWD keeps the links that a shell went through, if it is still true.
	 */
	if (pwd[0] != '/' || realpath(pwd, path) == nullptr ||
	    strcmp(path, here) != 0)
		pwd = here;
	if (given != nullptr && !path_join(path, pwd, given))
		msg_die(EXIT_WRAPPER, "cannot enter '%s': %m", given);
	if (given == nullptr && strcmp(pwd, here) == 0)
		links_find(workdir, here);
	if (workdir->count == 0)
		name_add(workdir, given != nullptr ? path : pwd, "");
}

/* A link that has been removed has no say, unless all have been. */
const char *
workdir_choose(const struct workdir *workdir, char why[REASON_SIZE])
{
	char first[PATH_MAX], other[PATH_MAX];
	const char *chosen = nullptr;

	for (int i = 0; i < workdir->count; i++) {
		const char *name = workdir->names[i];

		if (realpath(name, chosen == nullptr ? first : other) ==
		    nullptr)
			continue;
		if (chosen != nullptr && strcmp(first, other) != 0) {
			snprintf(why, REASON_SIZE,
			    "'%.400s' and '%.400s' both led to the working directory, and now differ; start pg-handoff with -C to say which counts",
			    chosen, name);
			return nullptr;
		}
		chosen = chosen ?: name;
	}
	return chosen ?: workdir->names[0];
}
