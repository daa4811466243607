/* Sockets that exist already.  Both append them, and return 0 or -1. */
#pragma once

#include "net/sockets.h"

int sockets_inherit(struct sockets *); /* ours, as in sd_listen_fds(3) */
int sockets_take(struct sockets *, pid_t from); /* another process's */
