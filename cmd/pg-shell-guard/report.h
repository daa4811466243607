/* The JSON that goes to --report and --status-fd. */
#pragma once

#include "job/record.h"
#include "outcome.h"

struct report {
	const char *path; /* a plain file, opened again at the end; or null */
	int fd;		  /* for any other kind of --report; or -1 */
	int status_fd;	  /* or -1 */
};

/* Keeps --status-fd from the command.  If it is unusable, says so and exits. */
void report_claim(int status_fd);

/* Empties the report.  If that cannot be done, says so and exits. */
void report_open(struct report *, const struct options *);

/* Does it still need the working directory? */
bool report_is_relative(const struct report *);

/* Sends the first line to --status-fd. */
void report_start(const struct report *, const struct record *);

/*
 * Writes the report to both, and closes them.  If the file cannot be written,
 * it says so, and changes a status of 0 in the record.
 */
void report_end(struct report *, struct record *, const struct outcome *,
    const struct stop *);
