#include <arpa/inet.h>
#include <netinet/tcp.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/fd.h"
#include "base/text.h"
#include "proc/netfiles.h"
#include "proc/procfs.h"

enum { UNIX_LISTENING = 0x10000, CONNECTIONS_READ = 256 };

/* Each 32 bits of the address are printed as the host reads them. */
static bool
inet_parse(const struct socket_table *table, const char *line,
    struct listener *listener)
{
	char hex[33] = "";
	uint32_t words[4] = {};
	unsigned long long inode;
	unsigned port, state;

	if (sscanf(line,
		" %*u: %32[0-9A-F]:%4x %*s %2x %*s %*s %*s %*s %*s %llu", hex,
		&port, &state, &inode) != 4 ||
	    state != (table->protocol == PROTOCOL_TCP ? TCP_LISTEN : TCP_CLOSE))
		return false;
	sscanf(hex, "%8x%8x%8x%8x", &words[0], &words[1], &words[2], &words[3]);
	inet_ntop(table->family, words, listener->address,
	    sizeof(listener->address));
	listener->port = (int)port;
	listener->inode = inode;
	return true;
}

/* A newline in a path is printed raw: a line that is no row continues one. */
static bool
unix_parse(const char *line, struct listener *listener, struct listener **last)
{
	unsigned long long inode;
	unsigned flags, type;
	int end;

	if (sscanf(line, "%*[^: ]: %*8x %*8x %8x %4x %*2x %llu%n", &flags,
		&type, &inode, &end) != 3) {
		if (*last != nullptr)
			text_append((*last)->address, sizeof((*last)->address),
			    "\n%s", line);
		return false;
	}
	*last = nullptr;
	listener->inode = inode;
	text_append(listener->address, sizeof(listener->address), "%s",
	    line + end + (line[end] == ' '));
	return (flags & UNIX_LISTENING) != 0 ||
	    (type == SOCK_DGRAM && listener->address[0] != '\0');
}

int
netfiles_parse(const struct socket_table *table, char *text,
    struct listeners *listeners)
{
	struct listener *last = nullptr;

	for (char *line;
	    (line = strsep(&text, "\n")) != nullptr && text != nullptr;) {
		struct listener listener = { .protocol = table->protocol };

		if (table->protocol == PROTOCOL_UNIX ?
			!unix_parse(line, &listener, &last) :
			!inet_parse(table, line, &listener))
			continue;
		if (ARRAY_PUSH(listeners, listener) == -1)
			return -1;
		last = &listeners->at[listeners->count - 1];
	}
	return 0;
}

/*
 * Linux puts the listeners first, and the connections after them can take
 * seconds to read.  Some are read even so, for a sandbox may mix the two.
 */
static int
tcp_read(const struct socket_table *table, pid_t pid,
    struct listeners *listeners)
{
	const int fd = procfs_open(pid, table->file, O_RDONLY);
	FILE *in = fd != -1 ? fdopen(fd, "r") : nullptr;
	struct listener row = { .protocol = PROTOCOL_TCP };
	char line[256];
	int result = in != nullptr && fgets(line, sizeof(line), in) ? 0 : -1;

	for (int connections = 0; result == 0 &&
	    connections < CONNECTIONS_READ &&
	    fgets(line, sizeof(line), in) != nullptr;)
		if (inet_parse(table, line, &row))
			result = ARRAY_PUSH(listeners, row);
		else
			connections++;
	if (in != nullptr && ferror(in))
		result = -1;
	if (in != nullptr)
		fclose(in);
	else
		fd_close(fd);
	return result;
}

int
netfiles_read(const struct socket_table *table, pid_t pid,
    struct listeners *listeners)
{
	if (table->protocol == PROTOCOL_TCP)
		return tcp_read(table, pid, listeners);

	size_t length;
	char *text = procfs_slurp(pid, table->file, &length);
	int result =
	    text == nullptr ? -1 : netfiles_parse(table, text, listeners);

	free(text);
	return result;
}
