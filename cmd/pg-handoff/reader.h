/* Lines from a peer that may send them in pieces, or never end them. */
#pragma once

#include <stddef.h>

enum { LINE_SIZE = 4096 };

struct reader {
	int fd; /* -1 once it has ended */
	size_t used;
	bool overlong; /* the start of this line has been dropped */
	char text[LINE_SIZE];
};

enum line { LINE_NONE, LINE_WHOLE, LINE_BAD };

/* Reads what has arrived, and closes the descriptor at its end. */
void reader_fill(struct reader *);

/* Takes out the next line.  One that is too long, or holds a NUL, is bad. */
enum line reader_next(struct reader *, char line[LINE_SIZE]);

void reader_close(struct reader *);
