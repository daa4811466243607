/* The socket on which a generation speaks sd_notify(3) to us. */
#pragma once

#include "base/address.h"

struct notify {
	int fd;			 /* or -1 */
	char name[ADDRESS_SIZE]; /* for NOTIFY_SOCKET */
	bool ready;		 /* it has said READY=1 */
	char status[256];	 /* its last STATUS= */
};

enum { NOTICE_SIZE = 4097 };

/* Removes the sockets that killed pg-handoffs have left behind. */
void notify_sweep(void);

/* Returns 0, or -1. */
int notify_open(struct notify *);
void notify_close(struct notify *);

/* Reads one message.  Returns true if there was one, from below this guard. */
bool notify_read(struct notify *, pid_t guard, char notice[NOTICE_SIZE]);

/* Returns the length of the line that begins so, and where it is; or 0. */
size_t notice_find(const char *notice, const char *start, const char **line);
bool notice_says_ready(const char *notice);
