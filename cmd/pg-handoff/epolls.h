/*
 * Some servers, as those on Asio, add a socket to an epoll set before they bind
 * it.  A lane that takes that socket's place must take it in those sets too.
 */
#pragma once

#include "trap.h"

/* Adds the lane to each of the caller's sets that has its socket.  0, or -1. */
int epolls_follow(const struct trapped *, int lane);
