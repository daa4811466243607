#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "net/sockets.h"

int
sockets_fail(struct sockets *sockets, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(sockets->why, sizeof(sockets->why), format, args);
	va_end(args);
	return -1;
}

void
sockets_release(struct sockets *sockets)
{
	ARRAY_FOREACH(slot, &sockets->slots)
		if (slot->problem == nullptr)
			slot_release(slot);
	free(sockets->slots.at);
	sockets->slots = (struct slots){};
}
