/* What pg-destroy will not stop. */
#pragma once

#include "options.h"

/* Exits with a message if any target is refused; then none gets a signal. */
void refusals_check(const struct selection *, const struct options *);
