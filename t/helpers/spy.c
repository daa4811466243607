/*
 * spy LOG [SIGNAL]: prints its pid, then appends the name of each signal that
 * it gets to LOG, with its value if it has one.  It exits 0 on SIGNAL.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/sig.h"

int
main(int argc, char *argv[])
{
	char name[SIG_NAME_SIZE];
	siginfo_t info = {};
	sigset_t all;

	if (argc < 2)
		errx(2, "usage: spy LOG [SIGNAL]");

	int log = open(argv[1], O_WRONLY | O_CREAT | O_APPEND, 0666);
	int last = argc > 2 ? sig_parse(argv[2]) : -1;

	if (log == -1)
		err(1, "%s", argv[1]);
	sig_fill(&all);
	sig_mask(SIG_SETMASK, &all, nullptr);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	while (info.si_signo != last) {
		if (sigwaitinfo(&all, &info) == -1)
			continue;
		if (info.si_code == SI_QUEUE)
			dprintf(log, "%s=%d\n", sig_name(info.si_signo, name),
			    info.si_value.sival_int);
		else
			dprintf(log, "%s\n", sig_name(info.si_signo, name));
	}
	return 0;
}
