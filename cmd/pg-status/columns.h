/* Every column of the table, and every field of the JSON, in one list. */
#pragma once

#include "details.h"
#include "value.h"

/* A line of the table or an object of the JSON: a target, or a member of it. */
struct row {
	const struct details *details;
	const struct target *target;
	const struct target *parent; /* the listed job around it, or null */
	struct member *member;	     /* null for the target as a whole */
};

enum column_flag {
	USUAL = 1 << 0,	       /* it is shown unless --output says otherwise */
	WITH_ALL = 1 << 1,     /* it is usual in the lists of the whole host */
	RIGHT = 1 << 2,	       /* it is aligned to the right */
	CUT = 1 << 3,	       /* a narrow terminal gets only its beginning */
	TREE = 1 << 4,	       /* the tree is drawn in it, and it stays last */
	TARGETS_ONLY = 1 << 5, /* it is blank for a member */
	ARGUMENTS = 1 << 6,    /* these two say which details it needs */
	LISTENERS = 1 << 7,
};

struct column {
	const char *heading;	/* or null, if it is only in the JSON */
	const char *target_key; /* its key in a target's object, or null */
	const char *member_key; /* its key in a member's, or null */
	struct value (*get)(const struct row *);
	unsigned flags;
	int spare; /* unless 0: a narrow terminal drops 1 first, then 2 */
};

enum { COLUMNS_MAX = 32 };

struct columns {
	const struct column *at;
	size_t count;
};

extern const struct columns columns;
