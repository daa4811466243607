/* Sockets that exist already. */
#pragma once

#include "net/sockets.h"

/* Both append them, and return 0 or -1. */
int sockets_inherit(struct sockets *); /* ours, as in sd_listen_fds(3) */
int sockets_take(struct sockets *, pid_t from); /* another process's */

/* May pidfd_getfd(2) be called here at all?  Asking is safe in any sandbox. */
bool borrowing_is_allowed(void);
