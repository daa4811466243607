#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

size_t
text_decode(const char *s, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *byte = (const unsigned char *)s;

	*code = byte[0];
	if (byte[0] < 0x80)
		return 1;
	if (byte[0] < 0xc0 || byte[0] > 0xf4)
		return 0;

	size_t length = byte[0] < 0xe0 ? 2 : byte[0] < 0xf0 ? 3 : 4;

	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((byte[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (byte[i] & 0x3fU);
	}
	if (*code < least[length] || *code > 0x10ffff ||
	    (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* C0, C1, the line separators and the overrides of writing direction. */
bool
text_is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) ||
	    (code >= 0x2028 && code <= 0x202e) ||
	    (code >= 0x2066 && code <= 0x2069);
}

char *
text_escape(char *dst, size_t size, const char *src)
{
	size_t used = 0;

	while (*src != '\0') {
		uint32_t code;
		size_t length = text_decode(src, &code);
		bool plain = length > 0 && !text_is_control(code);

		if (used + (plain ? length : 4) >= size)
			break;
		if (plain) {
			memcpy(dst + used, src, length);
			used += length;
			src += length;
		} else {
			snprintf(dst + used, 5, "\\x%02x",
			    (unsigned char)*src++);
			used += 4;
		}
	}
	dst[used] = '\0';
	return dst;
}

void
text_append(char *dst, size_t size, const char *format, ...)
{
	size_t used = strlen(dst);
	va_list args;

	va_start(args, format);
	vsnprintf(dst + used, size - used, format, args);
	va_end(args);
}

bool
text_list_next(char *dst, size_t size, size_t i, size_t count)
{
	const size_t named_max = 5;

	if (i >= count)
		return false;
	if (i >= named_max)
		text_append(dst, size, " and %zu more", count - i);
	else if (i > 0)
		text_append(dst, size, ", ");
	return i < named_max;
}
