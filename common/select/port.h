/* Selecting by the port that is listened on.  Both return 0, or -1. */
#pragma once

#include "select/selection.h"

/* Appends the trees that listen on it in our own network namespace. */
int port_holders(struct targets *, int port);

/* Keeps the targets with a member that listens on it, in any namespace. */
int port_narrow(struct selection *, int port);
