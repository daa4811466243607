/*
 * A seccomp filter that holds a process in certain system calls until we have
 * answered.  It reaches static programs, and any depth of wrappers.
 */
#pragma once

#include <sys/types.h>

#include <stdint.h>

enum trap_kind {
	TRAP_NONE,
	TRAP_SERVER, /* bind and listen */
	TRAP_PROBE,  /* connect */
};

enum call_kind { CALL_BIND, CALL_LISTEN, CALL_CONNECT };

struct trapped {
	uint64_t id;
	enum call_kind kind;
	pid_t tid;
	int number;	  /* of the socket, in the caller */
	int socket;	  /* our copy; or -1, and errno says why */
	uint64_t address; /* in the caller's memory; for listen, the backlog */
	uint64_t length;
};

/* Returns null if traps work here, and otherwise the cause. */
const char *trap_problem(void);

/*
 * After a fork, the child installs the filter, and the parent gets the trap's
 * descriptor, over the two ends of a socket.  Both return -1 on failure.
 */
int trap_install(enum trap_kind, int socket);
int trap_receive(pid_t child, int socket);

/* Returns a copy of one of the caller's descriptors, or -1. */
int trap_borrow(const struct trapped *, int number);

/* Takes the next call, if one waits. */
bool trap_next(int trap, struct trapped *);

/* These let the kernel go on with the call, or end it with 0 or an errno. */
void trap_continue(int trap, const struct trapped *);
void trap_return(int trap, const struct trapped *, int error);

/* Puts fd in place of the caller's socket, with its flags.  0, or -1. */
int trap_replace(int trap, const struct trapped *, int fd);
