#include <sys/auxv.h>
#include <sys/stat.h>

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/cli.h"
#include "base/msg.h"
#include "proc/memory.h"
#include "proc/proc.h"
#include "shell.h"

#define USUAL_PATH "/bin:/usr/bin:/usr/local/bin"

static char *
last_part(char *path)
{
	char *slash = strrchr(path, '/');

	return slash != nullptr ? slash + 1 : path;
}

char *
shell_named(char *argv0)
{
	static const char shells[][8] = { "sh", "bash", "dash", "zsh" };
	char *name = argv0 != nullptr ? last_part(argv0) : "";

	for (size_t i = 0; i < LENGTH(shells); i++)
		if (strcmp(name + (name[0] == '-'), shells[i]) == 0)
			return name;
	return nullptr;
}

/* Links to a guard may be on PATH, and we must not run ourselves. */
static bool
is_real_shell(const char *path)
{
	char target[PATH_MAX];
	struct stat st, self;

	if (stat(path, &st) == -1 || !S_ISREG(st.st_mode) ||
	    access(path, X_OK) == -1)
		return false;
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	if (stat((const char *)getauxval(AT_EXECFN), &self) == 0 &&
	    st.st_dev == self.st_dev && st.st_ino == self.st_ino)
		return false;

	const ssize_t length = readlink(path, target, sizeof(target) - 1);

	target[length > 0 ? length : 0] = '\0';
	return strcmp(last_part(target), "pg-shell-guard") != 0;
}

static bool
folders_search(const char *folders, const char *name, char path[PATH_MAX])
{
	while (folders != nullptr && *folders != '\0') {
		const int length = (int)strcspn(folders, ":");

		if (length > 0 &&
		    snprintf(path, PATH_MAX, "%.*s/%s", length, folders, name) <
			PATH_MAX &&
		    is_real_shell(path))
			return true;
		folders += length + (folders[length] == ':');
	}
	return false;
}

const char *
shell_find(const char *name)
{
	char path[PATH_MAX], *copy;

	name += name[0] == '-';
	if (!folders_search(getenv("PATH"), name, path) &&
	    !folders_search(USUAL_PATH, name, path))
		msg_die(EXIT_NOT_FOUND, "cannot find the real %s on PATH",
		    name);
	if ((copy = strdup(path)) == nullptr)
		msg_die(EXIT_WRAPPER, "cannot start %s: %m", name);
	return copy;
}

/* Returns the length of a recipe's line, with its continuations and its end. */
static size_t
line_length(const char *line)
{
	size_t length = 0;

	while (line[length] != '\0' && line[length++] != '\n')
		length += line[length - 1] == '\\' && line[length] != '\0';
	return length;
}

static bool
parent_is_make(void)
{
	char name[PROC_NAME_SIZE];

	return proc_name(getppid(), name) == 0 &&
	    (strcmp(name, "make") == 0 || strcmp(name, "gmake") == 0);
}

/* Is our $_ the parent's?  Bash and zsh change it for what they execute. */
static bool
underscore_is_inherited(void)
{
	const struct answer parent = memory_environment(getppid());
	const char *text = parent.data, *theirs = "";

	for (size_t at = 0; at < parent.size; at += strlen(text + at) + 1)
		if (strncmp(text + at, "_=", 2) == 0)
			theirs = text + at + 2;

	const bool same = strcmp(getenv("_") ?: "", theirs) == 0;

	free(parent.data);
	return same;
}

static bool
is_in_a_variable(const char *script)
{
	for (char **entry = environ; *entry != nullptr; entry++) {
		const char *equals = strchr(*entry, '=');

		if (equals != nullptr && strcmp(equals + 1, script) == 0)
			return true;
	}
	return false;
}

/*
 * Make is also our parent if its real shell has executed us.  Such a shell has
 * left its mark in $_, or has most likely taken the script from a variable.
 */
static bool
is_recipe(const char *script)
{
	return parent_is_make() && underscore_is_inherited() &&
	    !is_in_a_variable(script);
}

/*
 * Under .ONESHELL a recipe is one script.  Make takes the @, - and + off its
 * inner lines only if it knows SHELL by name.
 */
void
shell_strip_make_prefixes(char *script)
{
	char *to = script + line_length(script);

	if (*to == '\0' || !is_recipe(script))
		return;
	for (const char *from = to; *from != '\0';) {
		from += strspn(from, " \t@-+");

		const size_t length = line_length(from);

		memmove(to, from, length);
		to += length;
		from += length;
	}
	*to = '\0';
}
