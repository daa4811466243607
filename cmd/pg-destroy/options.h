/* The command line of pg-destroy. */
#pragma once

#include "select/selectors.h"

struct options {
	struct query query;
	int signal;   /* 0: the job's own */
	msec_t grace; /* -1: the job's own */
	bool all, missing_ok, dry_run, json, quiet;
};

/* Fills the options, or exits. */
void options_parse(struct options *, int argc, char *argv[]);
