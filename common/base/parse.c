#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/parse.h"

static const char blanks[] = " \t\r\n";

static int
fail(int error)
{
	errno = error;
	return -1;
}

int
parse_word(const char *text, char *word, size_t size)
{
	text += strspn(text, blanks);

	size_t length = strcspn(text, blanks);

	if (length >= size ||
	    text[length + strspn(text + length, blanks)] != '\0')
		return fail(EINVAL);
	memcpy(word, text, length);
	word[length] = '\0';
	return 0;
}

int
parse_number(const char *text, long long min, long long max, long long *number)
{
	char *end;

	errno = 0;
	*number = strtoll(text, &end, 10);
	if (end == text || end[strspn(end, blanks)] != '\0')
		return fail(EINVAL);
	if (errno == ERANGE || *number < min || *number > max)
		return fail(ERANGE);
	return 0;
}

static msec_t
unit_length(const char *text)
{
	static const struct {
		char name[4];
		msec_t length;
	} units[] = { { "", SECOND }, { "ms", 1 }, { "s", SECOND },
		{ "m", 60 * SECOND }, { "h", 3600 * SECOND },
		{ "d", 86400 * SECOND } };
	char word[4];

	if (parse_word(text, word, sizeof(word)) == 0)
		for (size_t i = 0; i < LENGTH(units); i++)
			if (strcasecmp(word, units[i].name) == 0)
				return units[i].length;
	return -1;
}

/* Rounds up, so that a tiny duration never turns into the special 0. */
int
parse_duration(const char *text, msec_t *duration)
{
	msec_t whole = 0, part = 0, scale = 1;
	char word[16];

	if (parse_word(text, word, sizeof(word)) == 0 &&
	    (strcasecmp(word, "inf") == 0 ||
		strcasecmp(word, "infinity") == 0)) {
		*duration = NEVER;
		return 0;
	}
	text += strspn(text, blanks);
	if (!isdigit((unsigned char)text[*text == '.']))
		return fail(EINVAL);
	for (; isdigit((unsigned char)*text); text++)
		if ((whole = whole * 10 + (*text - '0')) > DURATION_MAX)
			return fail(ERANGE);
	if (*text == '.')
		for (text++; isdigit((unsigned char)*text); text++) {
			if (scale < 1000000000) {
				part = part * 10 + (*text - '0');
				scale *= 10;
			} else if (*text != '0' && part == 0)
				part = 1;
		}

	msec_t unit = unit_length(text);

	if (unit == -1)
		return fail(EINVAL);
	if (whole > DURATION_MAX / unit)
		return fail(ERANGE);
	*duration = whole * unit + (part * unit + scale - 1) / scale;
	return *duration > DURATION_MAX ? fail(ERANGE) : 0;
}
