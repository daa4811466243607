/* The paths that a generation depends on: the guard, its program, its lock. */
#include <sys/file.h>

#include <bsd/string.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/exec.h"
#include "base/fd.h"
#include "base/msg.h"
#include "handoff.h"

static bool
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

/* Looks as execvp(3) would, from that directory. */
static bool
file_find(char path[PATH_MAX], const char *directory, const char *file)
{
	char entry[PATH_MAX], base[PATH_MAX];
	int error = ENOENT;

	if (strchr(file, '/') != NULL)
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

static void
guard_find(char guard[PATH_MAX], const char *directory)
{
	char self[PATH_MAX] = "";

	if (proc_program(getpid(), self, sizeof(self)) == 0 &&
	    file_find(guard, dirname(self), "./pg-shell-guard"))
		return;
	if (!file_find(guard, directory, "pg-shell-guard"))
		msg_die(EXIT_WRAPPER,
		    "cannot find pg-shell-guard beside pg-handoff or on PATH; install it there");
}

void
program_init(struct handoff *h)
{
	/* This is $PWD, with its symbolic links, if that is where we are. */
	char *directory = get_current_dir_name(), why[REASON_SIZE];

	if (directory == NULL)
		msg_die(EXIT_WRAPPER, "cannot find the working directory: %m");
	strlcpy(h->program.directory, directory, PATH_MAX);
	strlcpy(h->program.file, h->opt.command[0], PATH_MAX);
	free(directory);
	guard_find(h->guard, h->program.directory);

	int status = program_resolve(&h->program, &h->previous, why);

	if (status != 0)
		msg_die(status, "%s", why);
}

/* The last link is kept: a virtual environment's python is known by it. */
int
program_resolve(const struct program *program, struct release *release,
    char why[REASON_SIZE])
{
	char path[PATH_MAX], parent[PATH_MAX];

	if (realpath(program->directory, release->program.directory) == NULL) {
		snprintf(why, REASON_SIZE, "cannot enter '%.900s': %m",
		    program->directory);
		return EXIT_WRAPPER;
	}
	if (file_find(path, release->program.directory, program->file) &&
	    realpath(path, release->real) != NULL) {
		char *slash = strrchr(path, '/');

		*slash = '\0';
		if (realpath(slash == path ? "/" : path, parent) != NULL &&
		    path_join(release->program.file, parent, slash + 1))
			return 0;
	}

	const int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;

	snprintf(why, REASON_SIZE, "cannot run '%.800s': %m%s", program->file,
	    status == EXIT_NOT_FOUND ? exec_hint(program->file) : "");
	return status;
}

struct program
program_again(const struct release *release)
{
	struct program program = release->program;
	char real[PATH_MAX];

	if (realpath(program.file, real) == NULL ||
	    strcmp(real, release->real) != 0)
		strlcpy(program.file, release->real, sizeof(program.file));
	return program;
}

bool
program_allowed(const struct options *opt, const char *file,
    char real[PATH_MAX], char why[REASON_SIZE])
{
	if (opt->allowed.count == 0) {
		strlcpy(why,
		    "this pg-handoff was started with no --allow, so it runs no other program",
		    REASON_SIZE);
		return false;
	}
	if (realpath(file, real) == NULL) {
		snprintf(why, REASON_SIZE, "cannot find '%.900s': %m", file);
		return false;
	}
	ARRAY_FOREACH(pattern, &opt->allowed)
		if (fnmatch(*pattern, real, FNM_PATHNAME) == 0)
			return true;
	snprintf(why, REASON_SIZE, "'%.900s' matches no --allow pattern", real);
	return false;
}

/* A relative name means what it would to the server. */
bool
program_lock_is_free(const struct program *program, const char *lock)
{
	char path[PATH_MAX];

	if (!path_join(path, program->directory, lock))
		return false;

	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	const bool is_free = fd != -1 ?
	    flock(fd, LOCK_EX | LOCK_NB) == 0 :
	    errno == ENOENT && access(dirname(path), F_OK) == 0;

	fd_close(fd);
	return is_free;
}
