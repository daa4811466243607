/* Socket addresses, as users write them. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <netinet/in.h>

enum { ADDRESS_SIZE = 128 };

struct address {
	int type; /* SOCK_STREAM, say */
	socklen_t length;
	union {
		struct sockaddr any;
		struct sockaddr_in in;
		struct sockaddr_in6 in6;
		struct sockaddr_un un;
		struct sockaddr_storage
		    room; /* ends the longest path with a NUL */
	};
};

/* Both return null, or what was expected instead. */
const char *address_parse(const char *text, struct address *);
const char *address_parse_unix(const char *path, struct address *);

int address_of(int fd, struct address *); /* its own end; 0 or -1 */
bool address_equal(const struct address *, const struct address *);
int address_port(const struct address *);	  /* 0 if it has none */
const char *address_path(const struct address *); /* null if it has none */

/* Both return text: the address with its "udp:" or "unix:", and without. */
const char *address_format(const struct address *, char text[ADDRESS_SIZE]);
const char *address_format_bare(const struct address *,
    char text[ADDRESS_SIZE]);
