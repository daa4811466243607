#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/array.h"
#include "base/parse.h"
#include "base/sig.h"

/* What kill(1) and the shells mean by RTMIN; musl's own is one higher. */
enum { RT_FIRST = 34, RT_LAST = NSIG - 1 };

#define NAME(name) [SIG##name] = #name

static const char names[][8] = { NAME(HUP), NAME(INT), NAME(QUIT), NAME(ILL),
	NAME(TRAP), NAME(ABRT), NAME(BUS), NAME(FPE), NAME(KILL), NAME(USR1),
	NAME(SEGV), NAME(USR2), NAME(PIPE), NAME(ALRM), NAME(TERM), NAME(CHLD),
	NAME(CONT), NAME(STOP), NAME(TSTP), NAME(TTIN), NAME(TTOU), NAME(URG),
	NAME(XCPU), NAME(XFSZ), NAME(VTALRM), NAME(PROF), NAME(WINCH), NAME(IO),
	NAME(PWR), NAME(STKFLT), NAME(SYS) };

const char *
sig_name(int signo, char name[SIG_NAME_SIZE])
{
	if (signo > 0 && signo < (int)LENGTH(names) && names[signo][0] != '\0')
		return names[signo];
	if (signo == RT_FIRST || signo == RT_LAST)
		return signo == RT_FIRST ? "RTMIN" : "RTMAX";
	if (signo > RT_FIRST && signo < RT_LAST)
		snprintf(name, SIG_NAME_SIZE, "RTMIN+%d", signo - RT_FIRST);
	else
		snprintf(name, SIG_NAME_SIZE, "%d", signo);
	return name;
}

int
sig_parse(const char *text)
{
	char word[SIG_NAME_SIZE], name[SIG_NAME_SIZE];
	long long number;

	if (parse_number(text, 1, RT_LAST, &number) == 0)
		return (int)number;
	if (parse_word(text, word, sizeof(word)) == -1)
		return -1;

	const char *bare = strncasecmp(word, "SIG", 3) == 0 ? word + 3 : word;

	if (strncasecmp(bare, "RTMAX-", 6) == 0 &&
	    parse_number(bare + 6, 0, RT_LAST - RT_FIRST, &number) == 0)
		return RT_LAST - (int)number;
	if (strcasecmp(bare, "POLL") == 0) /* as procps lists it */
		return SIGIO;
	for (int signo = 1; signo <= RT_LAST; signo++)
		if (strcasecmp(bare, sig_name(signo, name)) == 0)
			return signo;
	return -1;
}

void
sig_fill(sigset_t *set)
{
	memset(set, 0xff, sizeof(*set));
}

sigset_t
sig_only(int signo)
{
	const int bits = 8 * sizeof(long);
	union {
		unsigned long words[sizeof(sigset_t) / sizeof(long)];
		sigset_t set;
	} only = {};

	only.words[(signo - 1) / bits] = 1UL << (signo - 1) % bits;
	return only.set;
}

int
sig_mask(int how, const sigset_t *set, sigset_t *old)
{
	return (int)syscall(SYS_rt_sigprocmask, how, set, old, NSIG / 8);
}

void
sig_exit_like(int wait_status)
{
	if (!WIFSIGNALED(wait_status))
		_exit(WEXITSTATUS(wait_status));

	const int signo = WTERMSIG(wait_status);
	const sigset_t only = sig_only(signo);

	/* Our core would overwrite the command's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(signo, SIG_DFL);
	kill(getpid(), signo);
	sig_mask(SIG_UNBLOCK, &only, nullptr);
	_exit(128 + signo); /* pid 1 cannot signal itself to death */
}
