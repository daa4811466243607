#include <sys/file.h>
#include <sys/stat.h>

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/exec.h"
#include "base/fd.h"
#include "release.h"

bool
path_join(char path[PATH_MAX], const char *directory, const char *file)
{
	int length = file[0] == '/' ?
	    snprintf(path, PATH_MAX, "%s", file) :
	    snprintf(path, PATH_MAX, "%s/%s", directory, file);

	if (length >= PATH_MAX)
		errno = ENAMETOOLONG;
	return length < PATH_MAX;
}

static bool
is_executable(const char *path)
{
	struct stat st;

	if (stat(path, &st) == -1)
		return false;
	errno = EACCES;
	return S_ISREG(st.st_mode) && access(path, X_OK) == 0;
}

bool
path_search(char path[PATH_MAX], const char *directory, const char *file)
{
	char entry[PATH_MAX], base[PATH_MAX];
	int error = ENOENT;

	if (strchr(file, '/') != nullptr)
		return path_join(path, directory, file) && is_executable(path);
	for (const char *next = getenv("PATH") ?: _PATH_DEFPATH;
	    file[0] != '\0'; next++) {
		const size_t length = strcspn(next, ":");

		snprintf(entry, sizeof(entry), "%.*s", (int)length, next);
		if (path_join(base, directory, entry) &&
		    path_join(path, base, file) && is_executable(path))
			return true;
		if (errno == EACCES)
			error = EACCES;
		if (*(next += length) == '\0')
			break;
	}
	errno = error;
	return false;
}

static int
directory_fail(const char *directory, char why[REASON_SIZE])
{
	snprintf(why, REASON_SIZE, "cannot enter '%.900s': %m", directory);
	return EXIT_WRAPPER;
}

static int
file_fail(const char *file, char why[REASON_SIZE])
{
	const int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;

	snprintf(why, REASON_SIZE, "cannot run '%.800s': %m%s", file,
	    status == EXIT_NOT_FOUND ? exec_hint(file) : "");
	return status;
}

/* An argument may be a path, or end in one: --config=current/app.conf. */
static const char *
argument_path(const char *argument)
{
	const char *equals = strchr(argument, '=');

	return equals != nullptr && equals < strchrnul(argument, '/') ?
	    equals + 1 :
	    argument;
}

/* Gives the real path of an argument that leads through a link; else "". */
static const char *
argument_resolve(const struct release *release, const char *argument,
    char real[PATH_MAX])
{
	char path[PATH_MAX];

	return path_join(path, release->directory, argument_path(argument)) &&
		realpath(path, real) != nullptr && strcmp(path, real) != 0 &&
		strncmp(path, "/dev/", 5) != 0 ?
	    real :
	    "";
}

static void
arguments_resolve(struct release *release, char *const arguments[])
{
	char *next = release->arguments, real[PATH_MAX];

	for (; *arguments != nullptr && next < release->arguments + PATH_MAX;
	    arguments++)
		next =
		    stpcpy(next, argument_resolve(release, *arguments, real)) +
		    1;
}

int
release_resolve(struct release *release, const char *directory,
    const char *file, char *const arguments[], char why[REASON_SIZE])
{
	char path[PATH_MAX], parent[PATH_MAX];

	memset(release, 0, sizeof(*release));
	if (realpath(directory, release->directory) == nullptr)
		return directory_fail(directory, why);
	if (!path_search(path, release->directory, file) ||
	    realpath(path, release->real) == nullptr)
		return file_fail(file, why);
	char *slash = strrchr(path, '/');

	*slash = '\0';
	if (realpath(slash == path ? "/" : path, parent) == nullptr ||
	    !path_join(release->file, parent, slash + 1))
		return file_fail(file, why);
	arguments_resolve(release, arguments);
	return 0;
}

int
release_check(const struct release *release, char why[REASON_SIZE])
{
	if (access(release->directory, X_OK) == -1)
		return directory_fail(release->directory, why);
	return is_executable(release_file(release)) ?
	    0 :
	    file_fail(release->file, why);
}

bool
release_equal(const struct release *a, const struct release *b)
{
	return strcmp(a->directory, b->directory) == 0 &&
	    strcmp(a->real, b->real) == 0 && strcmp(a->file, b->file) == 0 &&
	    memcmp(a->arguments, b->arguments, sizeof(a->arguments)) == 0;
}

/* If an upgrade has removed an interpreter, its link names the new one. */
const char *
release_file(const struct release *release)
{
	char real[PATH_MAX];

	if (realpath(release->file, real) != nullptr &&
	    (strcmp(real, release->real) == 0 || !is_executable(release->real)))
		return release->file;
	return release->real;
}

char *
release_argument(const struct release *release, char *const arguments[],
    int index)
{
	const char *then = release->arguments, *end = then + PATH_MAX;
	char *argument = arguments[index], real[PATH_MAX], *pinned;

	for (int i = 0; i < index && then < end; i++)
		then += strlen(then) + 1;
	if (then >= end || then[0] == '\0' ||
	    strcmp(then, argument_resolve(release, argument, real)) == 0)
		return argument;
	return asprintf(&pinned, "%.*s%s",
		   (int)(argument_path(argument) - argument), argument,
		   then) == -1 ?
	    nullptr :
	    pinned;
}

bool
release_lock_is_free(const struct release *release, const char *lock)
{
	char path[PATH_MAX];

	if (!path_join(path, release->directory, lock))
		return false;

	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	const bool is_free = fd != -1 ?
	    flock(fd, LOCK_EX | LOCK_NB) == 0 :
	    errno == ENOENT && access(dirname(path), F_OK) == 0;

	fd_close(fd);
	return is_free;
}
