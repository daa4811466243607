#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "job/wrapper.h"
#include "proc/memory.h"

enum reach {
	REACH_CHILD,
	REACH_SESSION,	 /* the child's group, if it gave the child a session */
	REACH_WITH_G,	 /* the child's group, with the option -g */
	REACH_OWN_GROUP, /* its own, unless it has the option --foreground */
};

static const struct wrapper {
	char name[12];
	enum reach reach;
	char valued[4]; /* the letters of its options that take a value */
} wrappers[] = {
	{ "catatonit", REACH_WITH_G, "" },
	{ "docker-init", REACH_WITH_G, "ep" },
	{ "dumb-init", REACH_SESSION, "" },
	{ "npm", REACH_CHILD, "" },
	{ "sudo", REACH_CHILD, "" },
	{ "timeout", REACH_OWN_GROUP, "ks" },
	{ "tini", REACH_WITH_G, "ep" },
	{ "tini-static", REACH_WITH_G, "ep" },
};

static const struct wrapper *
wrapper_find(const char *name)
{
	const size_t length = strcspn(name, " "); /* as in "npm start" */

	for (size_t i = 0; i < LENGTH(wrappers); i++)
		if (strlen(wrappers[i].name) == length &&
		    strncmp(name, wrappers[i].name, length) == 0)
			return &wrappers[i];
	return nullptr;
}

bool
wrapper_is_known(const char *name)
{
	return wrapper_find(name) != nullptr;
}

/* A long option counts as its first letter. */
static bool
has_option(const struct wrapper *wrapper, pid_t pid, char letter)
{
	const struct answer arguments = memory_arguments(pid);
	const char *text = arguments.data;
	bool found = false, is_value = true; /* skips argv[0] */

	for (size_t at = 0; at < arguments.size; at += strlen(text + at) + 1) {
		const char *word = text + at;

		if (is_value) {
			is_value = false;
			continue;
		}
		if (word[0] != '-' || strcmp(word, "--") == 0)
			break;
		const bool is_long = word[1] == '-';
		const size_t valued = strcspn(word, wrapper->valued);

		found |= memchr(word, letter, is_long ? 3 : valued) != nullptr;
		is_value = is_long ?
		    valued == 2 && strchr(word, '=') == nullptr :
		    valued + 1 == strlen(word);
	}
	free(arguments.data);
	return found;
}

bool
wrapper_reaches_group(const struct proc *child)
{
	const bool leads = child->pgid == child->pid;
	char name[PROC_NAME_SIZE];
	const struct wrapper *wrapper =
	    proc_name(child->ppid, name) == 0 ? wrapper_find(name) : nullptr;

	switch (wrapper != nullptr ? wrapper->reach : REACH_CHILD) {
	case REACH_SESSION:
		return child->sid == child->pid;
	case REACH_WITH_G:
		return leads && has_option(wrapper, child->ppid, 'g');
	case REACH_OWN_GROUP:
		return child->pgid == child->ppid &&
		    !has_option(wrapper, child->ppid, 'f');
	default:
		return false;
	}
}
