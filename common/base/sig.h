/* Signal names and masks, the same under every libc. */
#pragma once

#include <signal.h>

enum { SIG_NAME_SIZE = 16 };

/* TERM, sigterm, 15, RTMIN+2 or RTMAX-1.  Returns the number, or -1. */
int sig_parse(const char *text);
/* Returns the name without its SIG, in name or in static text. */
const char *sig_name(int signo, char name[SIG_NAME_SIZE]);

/* Sets of all signals or of one, and sigprocmask(2); libc would hide some. */
void sig_fill(sigset_t *);
sigset_t sig_only(int signo);
int sig_mask(int how, const sigset_t *set, sigset_t *old);

/* Exits, or dies by a signal, as the status from wait(2) says. */
[[noreturn]] void sig_exit_like(int wait_status);
