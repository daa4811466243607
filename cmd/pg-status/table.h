/* The table, drawn by libsmartcols. */
#pragma once

#include "options.h"

/* Prints these rows, which are those of an array of targets, in its order. */
void table_print(const struct row *, size_t count, const struct options *);
