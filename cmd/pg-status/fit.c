#include <sys/param.h>

#include <stdlib.h>
#include <string.h>

#include "fit.h"

/* No column is dropped to give one that may be cut more than this. */
enum { CUT_WIDTH = 24, CUT_LEAST = 7 };

/* The command is cut at the edge, so it is owed only two fifths of the room. */
static size_t
width_needed(const struct layout *layout, const struct extent extents[],
    size_t room, size_t cut)
{
	size_t sum = 0;

	for (size_t i = 0; i < layout->count; i++) {
		size_t width = extents[i].width;

		if (layout->at[i]->flags & TREE)
			width = MIN(width, room * 2 / 5);
		if (layout->at[i]->flags & CUT)
			width = MIN(width, cut);
		sum += extents[i].dropped ? 0 : width + 1;
	}
	return sum - (sum > 0);
}

void
fit_columns(const struct layout *layout, struct extent extents[], size_t room,
    bool may_drop)
{
	size_t cut = room;

	for (size_t i = 0; may_drop && i < layout->count; i++)
		extents[i].dropped = !extents[i].used;
	for (int turn = 1; may_drop && turn <= COLUMNS_MAX &&
	    width_needed(layout, extents, room, CUT_WIDTH) > room;
	    turn++)
		for (size_t i = 0; i < layout->count; i++)
			extents[i].dropped |= layout->at[i]->spare == turn;
	while (cut > CUT_LEAST &&
	    width_needed(layout, extents, room, cut) > room)
		cut--;
	for (size_t i = 0; i < layout->count; i++)
		if (layout->at[i]->flags & CUT)
			extents[i].width = MIN(extents[i].width, cut);
}

void
fit_text(char *text, size_t width)
{
	size_t kept = 0;

	if (strlen(text) <= width)
		return;
	for (size_t next = 0; next < width;
	    next += (size_t)MAX(mblen(text + next, MB_CUR_MAX), 1))
		kept = next;
	text[kept] = '+';
	text[kept + 1] = '\0';
}
