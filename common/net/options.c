#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/array.h"
#include "base/pids.h"
#include "net/options.h"

enum { FROM = CLI_SHARED, ONLY, EXPORT, BLOCKING, NONBLOCKING, MODE, BACKLOG };

const struct cli_option socket_options[] = {
	{ 'l', "listen", "[NAME=]ADDRESS",
	    "use this inherited socket, or bind it" },
	{ FROM, "from", "PID", "take the listeners of a running process" },
	{ ONLY, "only", "NAME", "pass on only the sockets of this name" },
	{ EXPORT, "export", "DIALECT",
	    "also as nginx, server-starter or stdin" },
	{ BLOCKING, "blocking", nullptr,
	    "clear O_NONBLOCK, also on an inherited socket" },
	{ NONBLOCKING, "nonblocking", nullptr, "set O_NONBLOCK" },
	{ MODE, "mode", "OCTAL", "the mode of a new Unix path (0600)" },
	{ BACKLOG, "backlog", "N", "the length of the queue of connections" },
	{},
};

static void
listen_add(struct slots *listen)
{
	struct slot slot = { .fd = -1 };
	size_t length = strcspn(optarg, "=:");
	const bool named = optarg[length] == '=';
	const char *expected =
	    address_parse(named ? optarg + length + 1 : optarg, &slot.address);

	if (expected != nullptr)
		cli_reject(expected);
	for (size_t i = 0; named && i < length; i++)
		if (optarg[i] < ' ' || optarg[i] > '~')
			length = 0;
	if (named && (length == 0 || length > SLOT_NAME_MAX))
		cli_reject("a name of 1 to 255 printable ASCII characters");
	if (listen->count == SOCKETS_MAX)
		cli_misuse("too many sockets: the limit is %d", SOCKETS_MAX);
	ARRAY_FOREACH(earlier, listen)
		if (address_equal(&earlier->address, &slot.address) &&
		    (slot.address.any.sa_family == AF_UNIX ||
			address_port(&slot.address) != 0))
			cli_reject("each address only once");
	memcpy(slot.name, optarg, named ? length : 0);
	if (ARRAY_PUSH(listen, slot) == -1)
		cli_misuse("cannot take --listen: %m");
}

static enum dialect
dialect_parse(void)
{
	if (strcasecmp(optarg, "nginx") == 0)
		return EXPORT_NGINX;
	if (strcasecmp(optarg, "server-starter") == 0)
		return EXPORT_SERVER_STARTER;
	if (strcasecmp(optarg, "stdin") == 0)
		return EXPORT_STDIN;
	cli_reject("nginx, server-starter or stdin");
}

static mode_t
mode_parse(void)
{
	char *end;
	long mode = strtol(optarg, &end, 8);

	if (end == optarg || *end != '\0' || mode < 0 || mode > 0777)
		cli_reject("octal permissions, such as 660");
	return (mode_t)mode;
}

void
socket_options_take(struct socket_options *opt, int key)
{
	switch (key) {
	case 'l':
		listen_add(&opt->listen);
		break;
	case FROM:
		if (opt->from != 0)
			cli_misuse(
			    "--from is given twice; chain one pg-adopt for each");
		opt->from = (pid_t)cli_number(1, PID_LAST);
		break;
	case ONLY:
		if (ARRAY_PUSH(&opt->only, optarg) == -1)
			cli_misuse("cannot take --only: %m");
		break;
	case EXPORT:
		opt->dialects |= dialect_parse();
		break;
	case MODE:
		opt->mode = mode_parse();
		break;
	case BACKLOG:
		opt->backlog = (int)cli_number(1, INT_MAX);
		break;
	default:
		opt->blocking = key == BLOCKING ? BLOCKING_ON : BLOCKING_OFF;
	}
}

int
socket_options_backlog(const struct socket_options *opt)
{
	return opt->backlog != 0 ? opt->backlog : INT_MAX;
}
