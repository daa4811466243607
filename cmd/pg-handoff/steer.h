/*
 * Telling the kernel which socket of an SO_REUSEPORT group gets a connection.
 * A probe is a packet from this machine with a TTL of 1; all else is a user.
 */
#pragma once

#include <stddef.h>

/* Sends users and probes to the sockets at these places.  Returns 0, or -1. */
int steer_group(int member_fd, size_t users, size_t probes);

/* Makes what this socket sends a probe. */
void steer_mark(int fd);

/* Starts to connect to a listener as a probe.  Returns a descriptor, or -1. */
int steer_connect(int listener);
