/* A release: what a generation runs, with every symbolic link as it stood. */
#pragma once

#include <limits.h>

enum { REASON_SIZE = 1024 };

struct release {
	char directory[PATH_MAX];
	char file[PATH_MAX]; /* with its last link, which names a venv */
	char real[PATH_MAX]; /* and without */
	/* For each argument, a string: where it led, if through a link. */
	char arguments[2 * PATH_MAX];
	unsigned generation; /* the last that served it, or 0 */
};

/* Looks a command up afresh.  Returns 0; or an exit status, and why. */
int release_resolve(struct release *, const char *directory, const char *file,
    char *const arguments[], char why[REASON_SIZE]);

/* Can it still be run?  Returns 0; or an exit status, and why. */
int release_check(const struct release *, char why[REASON_SIZE]);

bool release_equal(const struct release *, const struct release *);

/*
 * For a child that is about to execute it: returns the file, and an argument,
 * as they were given; or where they led, if a link has changed since.
 */
const char *release_file(const struct release *);
char *release_argument(const struct release *, char *const arguments[],
    int index);

/* Does nobody hold a flock on this file, as the server would name it? */
bool release_lock_is_free(const struct release *, const char *lock);

/* Joins two paths, unless the second is absolute.  False if it is too long. */
bool path_join(char path[PATH_MAX], const char *directory, const char *file);

/* Looks for a program as execvp(3) would, from that directory. */
bool path_search(char path[PATH_MAX], const char *directory, const char *file);
