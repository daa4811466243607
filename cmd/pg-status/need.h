/* pg-status changes nothing, so at a fault of its own it can simply exit. */
#pragma once

#include "base/cli.h"
#include "base/msg.h"

/* Unless the step went well, says why and exits. */
static inline void
need(bool success)
{
	if (!success)
		msg_die(EXIT_FAILED, "cannot read the process table: %m");
}
