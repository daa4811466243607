/* What was stopped, or would be, in lines or in JSON. */
#pragma once

#include "tasks.h"

/* Prints the targets of --dry-run, which have been traced. */
void result_preview(const struct targets *, const struct options *);

void result_print(const struct tasks *, const struct options *);
