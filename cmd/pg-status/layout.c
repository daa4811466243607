#include <ctype.h>
#include <string.h>

#include "base/array.h"
#include "base/cli.h"
#include "base/text.h"
#include "layout.h"

enum { HELP_WIDTH = 78 };

static void
layout_add(struct layout *layout, const struct column *column)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->at[i] == column)
			return;
	layout->at[layout->count++] = column;
}

void
layout_add_usual(struct layout *layout, unsigned flags)
{
	ARRAY_FOREACH(column, &columns)
		if (column->flags & flags)
			layout_add(layout, column);
}

static const struct column *
column_find(const char *name, size_t length)
{
	char expected[256] = "some of";

	ARRAY_FOREACH(column, &columns) {
		if (column->heading == nullptr)
			continue;
		if (strlen(column->heading) == length &&
		    strncasecmp(name, column->heading, length) == 0)
			return column;
		text_append(expected, sizeof(expected), "%c%s",
		    column == columns.at ? ' ' : ',', column->heading);
	}
	cli_reject(expected);
}

void
layout_add_named(struct layout *layout, const char *list)
{
	static const char gaps[] = ", \t\r\n";

	do {
		list += strspn(list, gaps);
		layout_add(layout, column_find(list, strcspn(list, gaps)));
		list += strcspn(list, gaps);
	} while (list[strspn(list, gaps)] != '\0');
}

void
layout_extend(struct layout *layout, const struct layout *more)
{
	const struct column *last = layout->at[layout->count - 1];

	layout->count -= (last->flags & TREE) != 0;
	for (size_t i = 0; i < more->count; i++)
		layout_add(layout, more->at[i]);
	layout_add(layout, last);
}

bool
layout_has(const struct layout *layout, enum column_flag flag)
{
	for (size_t i = 0; i < layout->count; i++)
		if (layout->at[i]->flags & flag)
			return true;
	return false;
}

void
layout_help(char *text, size_t size)
{
	char *line = text + strlen(text);

	text_append(text, size, "Columns:");

	char *names = line + strlen(line);

	ARRAY_FOREACH(column, &columns) {
		if (column->heading == nullptr)
			continue;
		if (strlen(line) + strlen(column->heading) > HELP_WIDTH) {
			line += strlen(line);
			text_append(text, size, "\n        ");
		}
		text_append(text, size, " %s", column->heading);
	}
	text_append(text, size, "\n");
	for (; *names != '\0'; names++)
		*names = (char)tolower((unsigned char)*names);
}
