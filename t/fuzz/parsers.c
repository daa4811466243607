/* Every parser of this project, for libFuzzer.  Each gets every input. */
#include <assert.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../cmd/pg-handoff/channel.h"
#include "../../cmd/pg-handoff/notify.h"
#include "../../cmd/pg-handoff/ready-http.h"
#include "../../cmd/pg-handoff/request.h"
#include "base/parse.h"
#include "base/sig.h"
#include "base/text.h"
#include "job/keeper.h"
#include "net/inherit.h"
#include "proc/netfiles.h"
#include "select/pidfile.h"

// NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* No input is to reach a name server. */
int
getaddrinfo(const char *, const char *, const struct addrinfo *,
    struct addrinfo **)
{
	return EAI_NONAME;
}

static void
values_fuzz(const char *text)
{
	char name[SIG_NAME_SIZE], shown[ADDRESS_SIZE];
	struct address address, again;
	const int signo = sig_parse(text);
	msec_t duration;

	assert(signo == -1 || sig_parse(sig_name(signo, name)) == signo);
	if (parse_duration(text, &duration) == 0) {
		const struct request sent = { SIGTERM, duration },
				     got = request_unpack(request_pack(sent));

		assert(duration >= 0 &&
		    (duration <= DURATION_MAX || duration == NEVER));
		assert(got.signal == SIGTERM &&
		    (got.grace == NEVER ||
			(got.grace <= duration &&
			    got.grace > duration - SECOND)));
	}
	if (address_parse(text, &address) == nullptr)
		assert(address_parse(address_format(&address, shown), &again) ==
			nullptr &&
		    address_equal(&address, &again));
	assert(strlen(text_escape(name, sizeof(name), text)) < sizeof(name));
}

/* These two cut up the text that they are given. */
static void
files_fuzz(const char *text)
{
	static const struct socket_table tables[] = {
		{ "", PROTOCOL_TCP, AF_INET6 }, { "", PROTOCOL_UNIX, AF_UNIX }
	};
	char *copy = strdup(text);
	struct proc proc;

	assert(copy != nullptr && pidfile_parse(copy) <= PID_LAST);
	for (int i = 0; i < 2; i++) {
		struct listeners listeners = {};

		netfiles_parse(&tables[i], strcpy(copy, text), &listeners);
		free(listeners.at);
	}
	free(copy);
	if (proc_parse(text, &proc) == 0)
		assert(strlen(proc.name) < sizeof(proc.name));
}

/* "COUNT,PID,NAMES" */
static void
variables_fuzz(const char *text)
{
	static const char *const names[] = { "LISTEN_FDS", "LISTEN_PID",
		"LISTEN_FDNAMES" };
	char entries[3][512], *own[4] = {}, **saved = environ;
	struct sockets sockets = {};

	for (int i = 0, used = 0; i < 3; i++) {
		const size_t length = strcspn(text, ",");

		snprintf(entries[i], sizeof(entries[i]), "%s=%.*s", names[i],
		    (int)length, text);
		if (length > 0)
			own[used++] = entries[i];
		text += length + (text[length] == ',');
	}
	environ = own;
	assert(sockets_inherit(&sockets) == -1 ||
	    sockets.slots.count <= SOCKETS_MAX);
	environ = saved;
	free(sockets.slots.at);
}

static void
record_fuzz(const uint8_t *data, size_t size)
{
	struct record record = {
		.magic = RECORD_MAGIC, .id = "abcdef012345", .signal = SIGTERM
	};

	/* Laid over a good one, so that the later checks are reached. */
	for (size_t i = 0; i < size && i < sizeof(record); i++)
		((uint8_t *)&record)[sizeof(record) - 1 - i] ^= data[i];
	if (record_valid(&record))
		assert(strlen(record.name) <= JOB_NAME_MAX &&
		    strlen(record.id) == JOB_ID_LENGTH);
}

/* The bytes arrive in pieces, whose size the first of them gives. */
static void
messages_fuzz(const uint8_t *data, size_t size)
{
	static struct reader reader;
	char line[LINE_SIZE];
	const char *file;

	reader.used = 0;
	reader.overlong = false;
	for (size_t at = 0, piece = size > 0 ? 1 + data[0] * 20U : 1;
	    at < size;) {
		for (size_t i = 0;
		    i < piece && at < size && reader.used < sizeof(reader.text);
		    i++)
			reader.text[reader.used++] = (char)data[at++];
		for (enum line result;
		    (result = reader_next(&reader, line)) != LINE_NONE;)
			if (result == LINE_WHOLE) {
				assert(strchr(line, '\n') == nullptr);
				word_parse(line);
				request_parse(line, &file);
				assert(file == nullptr || file[0] == '/');
			}
	}
}

/* A verdict, once given, stands whatever else arrives. */
static void
reply_fuzz(const uint8_t *data, size_t size)
{
	const int whole = http_status((const char *)data, size);
	const int part = http_status((const char *)data,
	    size > 0 ? data[size - 1] % size : 0);

	assert(whole == HTTP_PENDING || whole == HTTP_NO_ANSWER ||
	    (whole >= 200 && whole <= 999));
	assert(part == HTTP_PENDING || part == whole);
}

/* Nothing in a URL may end a line of the request. */
static void
url_fuzz(const char *text)
{
	struct url url;

	if (url_parse(&url, text))
		assert(url.port >= 0 && url.port <= UINT16_MAX &&
		    strpbrk(url.host, " \r\n") == nullptr &&
		    strpbrk(url.path, " \r\n") == nullptr);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = calloc(size + 1, 1);

	assert(text != nullptr);
	memcpy(text, data, size);
	values_fuzz(text);
	files_fuzz(text);
	variables_fuzz(text);
	record_fuzz(data, size);
	messages_fuzz(data, size);
	reply_fuzz(data, size);
	url_fuzz(text);
	assert(!notice_says_ready(text) || strstr(text, "READY=1") != nullptr);
	free(text);
	return 0;
}
