/* Getting the sockets that the options ask for.  Both return 0, or -1. */
#pragma once

#include "net/options.h"

/* Checks, selects and binds.  Call it before any descriptor is opened. */
int sockets_gather(struct sockets *, const struct socket_options *);

/* Makes the changes that the options ask of sockets that others share. */
int sockets_adjust(struct sockets *, const struct socket_options *);
