/*
 * A knock: a probe connection that sends nothing.  It shows that a server
 * really accepts on its lane, and needs no look into the server.
 */
#pragma once

/*
 * Knocks, or goes on with the knock in *fd, which is -1 when there is none.
 * Returns true once it has been accepted.  Input on *fd is a reason to call.
 */
bool knock_step(int *fd, int lane);
