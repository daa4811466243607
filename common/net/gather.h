/* Getting the sockets that the options ask for.  Both return 0, or -1. */
#pragma once

#include "net/options.h"

/* Checks, selects and binds.  Call it before any descriptor is opened. */
int sockets_gather(struct sockets *, const struct socket_options *);

/* Sets O_NONBLOCK and the backlog.  Others may share them, so call it last. */
int sockets_adjust(struct sockets *, const struct socket_options *);
