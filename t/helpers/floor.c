/* floor COMMAND...: two processes that only wait; the least a guard costs. */
#include <sys/wait.h>

#include <unistd.h>

int
main(int argc, char *argv[])
{
	// NOLINTNEXTLINE(bugprone-unsafe-functions,cert-msc*)
	if (argc > 1 && fork() == 0 && vfork() == 0) {
		execv(argv[1], argv + 1);
		_exit(127);
	}
	_exit(wait(nullptr) == -1);
}
