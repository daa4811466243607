#include <stdlib.h>

#include "base/array.h"

enum { FIRST_CAPACITY = 4 };

/* The capacity is not stored: it is the next power of two. */
void *
array_grow(void *items, size_t count, size_t size)
{
	if (items == nullptr)
		return reallocarray(nullptr, FIRST_CAPACITY, size);
	if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
		return items;
	return reallocarray(items, count * 2, size);
}

size_t
array_seek(const void *key, const void *items, size_t count, size_t size,
    int (*compare)(const void *, const void *))
{
	size_t low = 0;

	while (low < count) {
		const size_t middle = low + (count - low) / 2;

		if (compare(key, (const char *)items + middle * size) > 0)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}
