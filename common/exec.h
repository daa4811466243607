/* The last step of every wrapper. */
#ifndef EXEC_H
#define EXEC_H

#include <stdnoreturn.h>

/*
 * Runs file, found on PATH, as a shell would.  On failure it says why and
 * exits 126 or 127.  It allocates nothing, so it may follow vfork(2).
 */
noreturn void exec_command(const char *file, char *const argv[], char *const envp[]);

#endif
