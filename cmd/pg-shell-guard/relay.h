/*
 * Signals go from the caller to the front, to the keeper, to the command: each
 * hop is to an unreaped child.  Suspension travels the other way.
 */
#pragma once

#include <sys/signalfd.h>

#include <signal.h>

#include "job/record.h"
#include "witness.h"

/* What the front means by a TERM to the keeper: the value of that signal. */
enum notice {
	NOTICE_STOP,
	NOTICE_STOP_GROUP, /* the front's whole group has had TERM */
	NOTICE_HURRY,	   /* Ctrl-C has been typed while the job is stopping */
};

/* In the front: passes on a signal, unless the command has had it already. */
void relay_to_keeper(const struct record *, struct witness *,
    const siginfo_t *);

/* In the front: these stop it as the command has stopped, or by TSTP. */
void relay_follow_suspension(const struct record *);
void relay_suspend_alone(void);

/* In the keeper: passes on a signal, if the front has sent it. */
void relay_to_command(const struct record *, const struct signalfd_siginfo *);

/* In the keeper: signals the front, unless that has died. */
void relay_to_front(const struct record *, int signo);
