/* What we know of the common programs that pass the stop signal on. */
#pragma once

#include "proc/proc.h"

/* Does the process of this name do so without fail? */
bool wrapper_is_known(const char *name);

/* Does this child's parent send it to all of the child's process group? */
bool wrapper_reaches_group(const struct proc *child);
