/* The command line of pg-status. */
#pragma once

#include "layout.h"
#include "select/search.h"

struct options {
	struct query query;
	struct layout layout;
	bool layout_given; /* by --output, so no column may be left out */
	bool with_members; /* the table draws them under their target */
	msec_t wait;
	bool all, json, no_headings, quiet;
};

/* Fills in the options; or says what is wrong with them, and exits. */
void options_parse(struct options *, int argc, char *argv[]);
