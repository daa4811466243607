/* Giving the terminal back as it was, after a job that had no time to. */
#pragma once

#include <termios.h>

struct terminal {
	bool present;	 /* we have a controlling terminal */
	bool foreground; /* and our group had it at the start */
	struct termios modes;
};

/* Notes how the terminal is now. */
void terminal_note(struct terminal *);

/* Puts back the foreground group and the modes, unless others are using it. */
void terminal_restore(const struct terminal *);
