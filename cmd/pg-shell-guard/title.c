#include <sys/prctl.h>

#include <string.h>

#include "title.h"

static char *area;
static size_t area_size;

size_t
title_room(char *const argv[])
{
	size_t size = 1;

	for (char *const *word = argv; *word != nullptr; word++)
		size += strlen(*word) + 1;
	return size;
}

void
title_prepare(char *argv[], char *words[], char *text)
{
	area = argv[0];
	for (char **word = argv; *word != nullptr; word++) {
		const size_t size = strlen(*word) + 1;

		if (*word == area + area_size)
			area_size += size;
		*words++ = memcpy(text, *word, size);
		text += size;
	}
	*words = nullptr;
}

int
title_set(const char *title)
{
	strncpy(area, title, area_size - 1);
	return prctl(PR_SET_NAME, title);
}
