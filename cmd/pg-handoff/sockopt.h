/* The options of a socket that is a lane, or may become one. */
#pragma once

#include "base/address.h"

/* Returns the value of an option that is a number, or -1. */
int sockopt_get(int fd, int level, int name);

/* Lets it bind, or listen, beside the lanes of its port.  Returns 0, or -1. */
int sockopt_allow_group(int fd, int type);

/* Returns a new socket that would bind just as the model does, or -1. */
int sockopt_clone(int model, const struct address *);

/* Gives a lane what a server has set on the socket that the lane replaces. */
void sockopt_copy(int from, int to);

/*
 * Makes a socket a decoy, which binds and listens beside lanes but gets no
 * traffic; and tells whether it is one.
 */
void sockopt_make_decoy(int fd, int type);
bool sockopt_is_decoy(int fd);
