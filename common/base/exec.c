#include <errno.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/exec.h"
#include "base/msg.h"

/* A script with no #! line is the shell's; musl leaves that to us. */
static void
script_exec(const char *file, char *const argv[], char *const envp[])
{
	size_t count = 0;

	while (argv[count] != nullptr)
		count++;

	char *args[count + 4];

	args[0] = "sh";
	args[1] = "-c";
	args[2] = "exec \"$0\" \"$@\"";
	memcpy(args + 3, argv, (count + 1) * sizeof(*argv));
	args[3] = (char *)file;
	execve(_PATH_BSHELL, args, envp);
}

const char *
exec_hint(const char *file)
{
	if (strpbrk(file, " =|;&") != nullptr)
		return "; for a shell command line, put sh -c before it and quote it";
	if (file[0] >= '0' && file[0] <= '9')
		return "; is an option missing before it?  See --help";
	return "";
}

int
exec_setenv_number(const char *name, long number)
{
	char text[24];

	snprintf(text, sizeof(text), "%ld", number);
	return setenv(name, text, 1);
}

int
exec_command(const char *file, char *const argv[], char *const envp[])
{
	execvpe(file, argv, envp);
	if (errno == ENOEXEC)
		script_exec(file, argv, envp);

	int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;

	msg_warn("cannot run '%s': %m%s", file,
	    status == EXIT_NOT_FOUND ? exec_hint(file) : "");
	return status;
}
