/* Handing the sockets to a server, in each dialect. */
#pragma once

#include "net/sockets.h"

enum dialect { EXPORT_NGINX = 1, EXPORT_SERVER_STARTER = 2, EXPORT_STDIN = 4 };

/*
 * Before an exec: puts the sockets at 3 and up, and extra, unless it is -1, at
 * extra_at, and sets the variables.  An inherited descriptor that is in the way
 * moves up.  Returns 0, or -1.
 */
int sockets_export(struct sockets *, unsigned dialects, int extra,
    int extra_at);
