/* Durations and deadlines, in milliseconds on the monotonic clock. */
#ifndef CLOCK_H
#define CLOCK_H

#include <stdbool.h>
#include <stdint.h>

typedef int64_t msec_t;

#define SECOND ((msec_t)1000)
#define NEVER INT64_MAX

msec_t clock_now(void);
msec_t clock_after(msec_t duration);
bool clock_passed(msec_t deadline);
int clock_timeout(msec_t deadline); /* for poll(2) */
void clock_sleep(msec_t deadline);

#endif
