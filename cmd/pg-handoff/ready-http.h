/* One HTTP request to a generation, made without blocking. */
#pragma once

#include "proc/proc.h"
#include "service.h"

struct url {
	char host[256]; /* for the Host header; or empty */
	int port;	/* or 0 */
	const char *path;
};

enum {
	HTTP_PENDING = 0,
	HTTP_SILENT = -1,
	HTTP_NO_ANSWER = -2,
	HTTP_FOREIGN = -3
};

struct http {
	int fd; /* -1 when no request is under way */
	enum { HTTP_TRACING, HTTP_SENDING, HTTP_READING } stage;
	bool begun;   /* its first byte has been sent ahead */
	bool foreign; /* another process has taken it */
	msec_t deadline;
	size_t used;
	char reply[4096];
};

/* Reads what follows "http:" in --ready.  Returns true if it is valid. */
bool url_parse(struct url *, const char *text);

/* Returns the final status in a reply, HTTP_PENDING, or HTTP_NO_ANSWER. */
int http_status(const char *reply, size_t size);

/*
 * Starts or goes on with a request.  Unless guard is null, it must be taken
 * by a process below that one.  Returns the status, or one of the values above:
 * silent until the deadline; closed, or not HTTP; or taken by another process.
 */
int http_step(struct http *, const struct url *, const struct entrance *,
    const struct proc *guard);

void http_close(struct http *);
