/* Growing arrays: any struct with the members "at" and "count". */
#pragma once

#include <stddef.h>

#define LENGTH(a) (sizeof(a) / sizeof((a)[0]))

#define ARRAY_FOREACH(item, array)                     \
	for (typeof(*(array)->at) *item = (array)->at; \
	    item != nullptr && item < (array)->at + (array)->count; item++)

/* Appends a value.  Gives 0, or -1 with the array unchanged. */
#define ARRAY_PUSH(array, value)                                           \
	({                                                                 \
		typeof((array)->at) at_ =                                  \
		    array_grow((array)->at, (array)->count, sizeof(*at_)); \
		if (at_ != nullptr) {                                      \
			(array)->at = at_;                                 \
			at_[(array)->count++] = (value);                   \
		}                                                          \
		at_ == nullptr ? -1 : 0;                                   \
	})

/* As bsearch(3), but gives the index of the first item not below key. */
size_t array_seek(const void *key, const void *items, size_t count, size_t size,
    int (*compare)(const void *key, const void *item));

/* Returns items with room for one more, or null.  For ARRAY_PUSH. */
void *array_grow(void *items, size_t count, size_t size);
