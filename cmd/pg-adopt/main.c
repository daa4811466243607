/* pg-adopt: check or bind listening sockets, and exec a server. */
#include <stdio.h>
#include <unistd.h>

#include "base/array.h"
#include "base/exec.h"
#include "base/fd.h"
#include "base/json.h"
#include "base/msg.h"
#include "base/text.h"
#include "net/gather.h"

enum { CHECK = CLI_LONG };

static const struct cli_option table[] = {
	{ CHECK, "check", nullptr,
	    "print a verdict for each slot; run nothing" },
	{ 'J', "json", nullptr, "with --check, print JSON" },
	{},
};

static const struct cli cli = {
	.name = "pg-adopt",
	.usage =
	    "Usage: pg-adopt [options] [--] COMMAND [ARG...]\n"
	    "       pg-adopt [options] --check [-J]\n"
	    "Check inherited listening sockets, or bind them, and exec a server.\n"
	    "ADDRESS: PORT (on loopback), HOST:PORT, [::1]:PORT, udp:HOST:PORT,\n"
	    "         unix:PATH or unix:@NAME\n",
	.tables = { socket_options, table },
	.examples =
	    "  pg-adopt -l 8080 gunicorn app:app\n"
	    "  pg-adopt -l 0.0.0.0:80 --export nginx nginx -g 'daemon off;'\n"
	    "  pg-adopt --from 4120 --check\n",
	.misuse = EXIT_WRAPPER,
	.wrapper = true,
};

struct options {
	struct socket_options sockets;
	bool check, json;
};

static const char *const origins[] = { [ORIGIN_INHERITED] = "inherited",
	[ORIGIN_TAKEN] = "taken",
	[ORIGIN_BOUND] = "bound" };

static void
options_parse(struct options *opt, int argc, char *argv[])
{
	for (int key; (key = cli_next(&cli, argc, argv)) != -1;)
		if (key == CHECK)
			opt->check = true;
		else if (key == 'J')
			opt->json = true;
		else
			socket_options_take(&opt->sockets, key);
	if (opt->json && !opt->check)
		cli_misuse("--json goes with --check");
	if (!opt->check && optind == argc)
		cli_misuse("no command; give one, or --check, or try --help");
}

/* A failure elsewhere leaves a --listen untried. */
static const char *
slot_problem(const struct slot *slot)
{
	return slot->problem == nullptr && slot->fd == -1 ? "not bound" :
							    slot->problem;
}

static void
verdicts_print(const struct slots *slots)
{
	char address[ADDRESS_SIZE], line[768], safe[4 * sizeof(line)];

	ARRAY_FOREACH(slot, slots) {
		const char *problem = slot_problem(slot);

		snprintf(line, sizeof(line), "%d %s %s %s: %s",
		    SOCKETS_FIRST + (int)(slot - slots->at), slot->name,
		    slot->address.length > 0 ?
			address_format(&slot->address, address) :
			"-",
		    problem == nullptr ? "ok" : "bad",
		    problem ?: origins[slot->origin]);
		puts(text_escape(safe, sizeof(safe), line));
	}
}

static void
verdicts_json(const struct slots *slots, const char *error)
{
	struct json json = { .out = stdout };
	char address[ADDRESS_SIZE];

	json_open(&json, nullptr, '{');
	json_bool(&json, "ok", error == nullptr);
	json_string(&json, "error", error);
	json_open(&json, "slots", '[');
	ARRAY_FOREACH(slot, slots) {
		json_open(&json, nullptr, '{');
		json_number(&json, "fd", SOCKETS_FIRST + (slot - slots->at));
		json_string(&json, "name", slot->name);
		json_string(&json, "address",
		    slot->address.length > 0 ?
			address_format(&slot->address, address) :
			nullptr);
		json_string(&json, "origin",
		    slot->fd == -1 ? nullptr : origins[slot->origin]);
		json_bool(&json, "ok", slot_problem(slot) == nullptr);
		json_string(&json, "reason", slot_problem(slot));
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}

static int
sockets_check(struct sockets *sockets, const struct options *opt)
{
	const bool passed = sockets_gather(sockets, &opt->sockets) == 0;

	if (opt->json)
		verdicts_json(&sockets->slots, passed ? nullptr : sockets->why);
	else
		verdicts_print(&sockets->slots);
	sockets_release(sockets);
	return cli_flush() == 0 && passed ? 0 : EXIT_WRAPPER;
}

int
main(int argc, char *argv[])
{
	static struct options opt = { .sockets.mode = SOCKET_MODE };
	struct sockets sockets = {};
	int status = EXIT_WRAPPER;

	options_parse(&opt, argc, argv);
	if (fd_reserve_standard() == -1)
		msg_die(EXIT_WRAPPER, "cannot open /dev/null: %m");
	if (opt.check)
		status = sockets_check(&sockets, &opt);
	else if (sockets_gather(&sockets, &opt.sockets) == 0 &&
	    sockets_adjust(&sockets, &opt.sockets) == 0 &&
	    sockets_export(&sockets, opt.sockets.dialects, -1, -1) == 0)
		status = exec_command(argv[optind], argv + optind, environ);
	if (sockets.why[0] != '\0')
		msg_warn("%s", sockets.why);
	sockets_release(&sockets);
	return status;
}
