/* Standing in for a shell. */
#pragma once

/*
 * If we were called by a shell's name, returns it, with the "-" of a login
 * shell if there is one.  Otherwise returns null.
 */
char *shell_named(char *argv0);

/* Returns the path of the real shell of such a name, or says so and exits. */
const char *shell_find(const char *name);

/* If we are the SHELL of make, does to it what make does for a shell. */
void shell_strip_make_prefixes(char *script);
