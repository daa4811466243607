#include <sys/param.h>

#include <netinet/tcp.h>

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fd.h"
#include "base/parse.h"
#include "connections.h"
#include "members.h"
#include "ready-http.h"
#include "sockopt.h"
#include "steer.h"

static constexpr msec_t ANSWER_TIME = 10 * SECOND;
/* How long the rest of a reply is read, to spare the server a broken pipe. */
static constexpr msec_t REST_TIME = 100;

enum { PATH_LENGTH_MAX = 2000 };

bool
url_parse(struct url *url, const char *text)
{
	long long port = 0;

	*url = (struct url){ .path = text };
	for (const char *each = text; *each != '\0'; each++)
		if (!isgraph((unsigned char)*each))
			return false;
	if (strncmp(text, "//", 2) == 0) {
		const size_t length = strcspn(text += 2, "/?");

		if (length == 0 || length >= sizeof(url->host))
			return false;
		const char *colon =
		    strrchr(memcpy(url->host, text, length), ':');

		if (colon != nullptr && strchr(colon, ']') == nullptr &&
		    parse_number(colon + 1, 1, 65535, &port) == -1)
			return false;
		url->path = text + length;
	} else if (text[0] == '\0')
		return false;
	url->port = (int)port;
	url->path += url->path[0] == '/';
	return strlen(url->path) <= PATH_LENGTH_MAX;
}

/* A reply of 1xx comes before the real one, and ends with an empty line. */
int
http_status(const char *reply, size_t size)
{
	static const char form[] = "HTTP/1.0 000";

	for (;;) {
		for (size_t i = 0; i < MIN(size, strlen(form)); i++)
			if (isdigit(form[i]) ?
				!isdigit((unsigned char)reply[i]) :
				reply[i] != form[i])
				return HTTP_NO_ANSWER;
		if (size <= strlen(form))
			return HTTP_PENDING;
		const int status = (reply[9] - '0') * 100 +
		    (reply[10] - '0') * 10 + reply[11] - '0';
		const char *end = memmem(reply, size, "\r\n\r\n", 4);

		if (status < 100 || !isspace((unsigned char)reply[12]))
			return HTTP_NO_ANSWER;
		if (status >= 200 || end == nullptr)
			return status >= 200 ? status : HTTP_PENDING;
		size -= (size_t)(end + 4 - reply);
		reply = end + 4;
	}
}

void
http_close(struct http *http)
{
	fd_close(http->fd);
	http->fd = -1;
}

/*
 * A server may answer and close on the first bytes, so we learn who has the
 * connection before we ask.  But TCP_DEFER_ACCEPT hides it until a byte comes.
 */
static int
holder_trace(struct http *http, const struct entrance *entrance,
    const struct proc *guard)
{
	struct inodes held = {};

	if (!http->begun &&
	    sockopt_get(entrance->fd, IPPROTO_TCP, TCP_DEFER_ACCEPT) > 0)
		http->begun = send(http->fd, "G", 1, MSG_NOSIGNAL) == 1;

	const ino_t peer = connection_peer(http->fd, &entrance->address);

	if (peer == 0)
		return events_now(http->fd, POLLIN) != 0 ? HTTP_FOREIGN :
							   HTTP_PENDING;
	members_sockets(guard, &held);
	http->foreign = !inodes_have(&held, peer);
	http->stage = HTTP_SENDING;
	free(held.at);
	return HTTP_PENDING;
}

static int
request_send(struct http *http, const struct url *url,
    const struct address *address)
{
	char request[PATH_LENGTH_MAX + 400], host[32] = "localhost";

	if (address_port(address) != 0)
		snprintf(host, sizeof(host), "localhost:%d",
		    address_port(address));
	const int length = snprintf(request, sizeof(request),
	    "%sET /%s HTTP/1.1\r\nHost: %s\r\nUser-Agent: pg-handoff\r\nAccept: */*\r\nConnection: close\r\n\r\n",
	    http->begun ? "" : "G", url->path,
	    url->host[0] != '\0' ? url->host : host);
	const ssize_t sent =
	    send(http->fd, request, (size_t)length, MSG_NOSIGNAL);

	if (sent == length || (sent == -1 && errno == EPIPE))
		http->stage = HTTP_READING;
	else if (sent != -1 || errno != EAGAIN)
		return HTTP_NO_ANSWER;
	return HTTP_PENDING;
}

static int
reply_read(struct http *http)
{
	char bytes[16384];
	const ssize_t length = recv(http->fd, bytes, sizeof(bytes), 0);
	const bool over = length == 0 || (length == -1 && errno != EAGAIN);
	const size_t kept =
	    MIN((size_t)MAX(length, 0), sizeof(http->reply) - http->used);

	memcpy(http->reply + http->used, bytes, kept);
	const int status = http_status(http->reply, http->used += kept);

	if (status != HTTP_PENDING || http->foreign)
		http->deadline = MIN(http->deadline, clock_after(REST_TIME));
	if (!over && !clock_passed(http->deadline))
		return HTTP_PENDING;
	if (http->foreign)
		return HTTP_FOREIGN;
	return status == HTTP_PENDING && over ? HTTP_NO_ANSWER : status;
}

int
http_step(struct http *http, const struct url *url,
    const struct entrance *entrance, const struct proc *guard)
{
	int result = HTTP_PENDING;

	if (http->fd == -1)
		*http = (struct http){ .fd = steer_connect(entrance->fd),
			.stage = guard != nullptr ? HTTP_TRACING : HTTP_SENDING,
			.deadline = clock_after(ANSWER_TIME) };
	if (http->fd == -1)
		return HTTP_NO_ANSWER;
	if (http->stage == HTTP_TRACING)
		result = holder_trace(http, entrance, guard);
	if (http->stage == HTTP_SENDING)
		result = request_send(http, url, &entrance->address);
	if (http->stage == HTTP_READING && result == HTTP_PENDING)
		result = reply_read(http);
	if (result == HTTP_PENDING && clock_passed(http->deadline))
		result = HTTP_SILENT;
	if (result != HTTP_PENDING)
		http_close(http);
	return result;
}
