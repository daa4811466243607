/* Bytes from users and other processes, made safe to show. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The length of the UTF-8 character at s, or 0 if it is not valid. */
size_t text_decode(const char *s, uint32_t *code);

/* Would a terminal act on this character, rather than show it? */
bool text_is_control(uint32_t code);

/* Copies what fits, with controls and stray bytes as \xNN.  Returns dst. */
char *text_escape(char *dst, size_t size, const char *src);

/* Appends what fits to the string in dst. */
[[gnu::format(printf, 3, 4)]]
void text_append(char *dst, size_t size, const char *format, ...);

/*
 * Appends what goes before item i of a list, and returns true; or ends the
 * list, with "and N more" after five, and returns false.
 */
bool text_list_next(char *dst, size_t size, size_t i, size_t count);
