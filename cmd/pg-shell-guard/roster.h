/* Members as they were at some moment, kept for messages and the report. */
#pragma once

#include "job/tree.h"
#include "proc/memory.h"

enum {
	ROSTER_SHOWN = 20, /* no message shows more entries than this */
	ROSTER_TEXT = 512,
};

struct entry {
	struct proc proc;
	msec_t age;
	int depth;		 /* below the other entries */
	struct answer arguments; /* of size 0 if they are not known */
};

/* Zeroed, it is empty.  Each entry is followed by its descendants. */
struct roster {
	struct entry *at;
	size_t count;
};

/*
 * Appends the members that it does not have yet, but for guests.  Unless whole
 * is set, it reads the arguments of only those that a message can show.
 */
void roster_add(struct roster *, const struct tree *, bool whole);
void roster_free(struct roster *);

/* Returns text, filled from that entry on: "node app.js (14) and 3 more". */
const char *roster_describe(const struct roster *, size_t first,
    char text[ROSTER_TEXT]);

/* Logs the entries as a tree, with a count of those that it leaves out. */
void roster_log(const struct roster *);

/* Writes the entries as an array. */
void roster_json(const struct roster *, struct json *, const char *key);
