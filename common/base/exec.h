/* The last step of every wrapper. */
#pragma once

/* What to add when this command is not found: a likely mistake, or nothing. */
const char *exec_hint(const char *file);

/* As setenv(3), for a number. */
int exec_setenv_number(const char *name, long number);

/*
 * Runs file, found on PATH, as a shell would.  On failure it says why and
 * returns 126 or 127.  It allocates nothing, so it may follow vfork(2).
 */
int exec_command(const char *file, char *const argv[], char *const envp[]);
