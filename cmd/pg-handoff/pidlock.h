/* Our pid file.  Its locks tell a live one from one that a kill left behind. */
#pragma once

/* Writes and locks it, unless path is null.  Returns 0; or -1, and says why. */
int pidlock_create(const char *path);

/* Removes it, if it is still the one that we made. */
void pidlock_delete(const char *path);
