/* Durations, as people read them. */
#pragma once

#include "base/clock.h"

enum { DURATION_SIZE = 32 };

/* Returns text, filled as in 250ms, 1.5s, 10m, 2m5s or 3h20m. */
const char *duration_format(msec_t, char text[DURATION_SIZE]);
