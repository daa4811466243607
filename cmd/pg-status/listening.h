/* --listening, the one selector that pg-destroy does not have. */
#pragma once

#include "select/search.h"

/*
 * It keeps the targets that listen on anything.  Alone, it makes a target of
 * the processes that share their listeners, without their other descendants.
 */
extern const struct selector listening;
