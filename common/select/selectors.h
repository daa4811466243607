/* The selectors on the command line of pg-status and pg-destroy. */
#pragma once

#include "select/search.h"

/* Returns their options, as a table for cli_next(). */
const struct cli_option *selectors_options(void);

/* These take an option from that table, and then the operands; or exit. */
void selectors_take(struct query *, int key);
void selectors_finish(struct query *, char *operands[]);
