/* Which columns the table has, and in which order. */
#pragma once

#include "columns.h"

struct layout {
	const struct column *at[COLUMNS_MAX];
	size_t count;
};

/* Adds the columns with any of these flags. */
void layout_add_usual(struct layout *, unsigned flags);

/* Adds those that an argument of --output names, or rejects it and exits. */
void layout_add_named(struct layout *, const char *list);

/* Puts more before the column that holds the tree, which stays last. */
void layout_extend(struct layout *, const struct layout *more);

/* Does any of its columns have this flag? */
bool layout_has(const struct layout *, enum column_flag);

/* Appends the paragraph of --help that names every column. */
void layout_help(char *text, size_t size);
