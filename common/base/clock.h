/* Durations and deadlines, in milliseconds on the monotonic clock. */
#pragma once

#include <stdint.h>

typedef int64_t msec_t;

constexpr msec_t SECOND = 1000;
constexpr msec_t NEVER = INT64_MAX;

msec_t clock_now(void);
msec_t clock_after(msec_t duration); /* the deadline that is so far ahead */
bool clock_passed(msec_t deadline);
int clock_timeout(msec_t deadline); /* the time left, as poll(2) takes it */
void clock_sleep(msec_t deadline);
