/* What else has an address: a port of ours, or a socket that is no lane. */
#pragma once

#include "port.h"

/* Would a socket that is bound to this address get some of the port's users? */
bool overlap_port(const struct port *, const struct address *, int fd);

/* Would that socket be in the port's group, too? */
bool overlap_is_whole(const struct port *, const struct address *, int fd);

/* Returns the errno with which that socket would fail to bind there, or 0. */
int overlap_bind_error(const struct address *, int fd);
