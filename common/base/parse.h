/*
 * Values as people type them: surrounding blanks and letter case do not
 * matter.  Each returns 0, or -1 with errno EINVAL or ERANGE.
 */
#pragma once

#include <stddef.h>

#include "base/clock.h"

constexpr msec_t DURATION_MAX = SECOND * 86400 * 36500;

/* Copies the one word in text, which may be empty. */
int parse_word(const char *text, char *word, size_t size);
int parse_number(const char *text, long long min, long long max,
    long long *number);
int parse_duration(const char *text, msec_t *duration);
