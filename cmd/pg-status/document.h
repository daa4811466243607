/* The JSON document. */
#pragma once

#include "columns.h"

/* Prints one row for each target, with its members. */
void document_print(const struct row *, size_t count);
