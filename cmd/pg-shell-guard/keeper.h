/* The keeper: the front's child, the command's parent, and the job's reaper. */
#pragma once

#include "job.h"
#include "launch.h"

/* How it exits, besides 125 if it could not start the command. */
enum { KEEPER_JOB_ENDED, KEEPER_JOB_STOPPED };

/* Gets out of harm's way, starts the command, and sees the job to its end. */
[[noreturn]] void keeper_run(struct job *, const struct launch *);
