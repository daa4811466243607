#pragma once

#include "select/place.h"

#define port_holders(targets, port) \
	place_holders(targets, &(struct criterion){ .number = (port) })
