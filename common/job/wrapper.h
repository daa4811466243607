/* What we know of the common programs that pass the stop signal on. */
#pragma once

#include "proc/proc.h"

/* Does the process of this name do so without fail? */
bool wrapper_is_known(const char *name);

/* Does this process's parent send it to the whole group that the child is in?
 */
bool wrapper_reaches_group(const struct proc *child);
