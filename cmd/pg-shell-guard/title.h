/* What ps(1) shows for a process that the guard has forked. */
#pragma once

#include <stddef.h>

/* Returns how many bytes title_prepare() needs for the text of argv. */
size_t title_room(char *const argv[]);

/* Copies argv to words and text, for a title will overwrite the original. */
void title_prepare(char *argv[], char *words[], char *text);

/* Replaces both the name and the arguments.  Returns 0, or -1. */
int title_set(const char *title);
