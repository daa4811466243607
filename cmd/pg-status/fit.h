/* Fitting the table to a terminal, so that the command keeps its room. */
#pragma once

#include "layout.h"

/* What one column of a layout needs, and then what it gets. */
struct extent {
	size_t width; /* in bytes, which are never fewer than characters */
	bool used;    /* some row has something in it */
	bool dropped;
};

/* Drops columns, if it may, and then narrows those that may be cut. */
void fit_columns(const struct layout *, struct extent[], size_t room,
    bool may_drop);

/* Cuts text that is longer than this, and marks the cut with a "+". */
void fit_text(char *text, size_t width);
