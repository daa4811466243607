/* The front: the process that the caller started, and takes for the command. */
#pragma once

#include "job.h"
#include "terminal.h"

/* Relays signals, takes over if the keeper dies, and exits as the job did. */
[[noreturn]] void front_run(struct job *, const struct terminal *);
