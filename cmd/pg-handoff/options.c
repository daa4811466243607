/* The command line, for the resident and for its client. */
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/array.h"
#include "base/parse.h"
#include "handoff.h"

enum {
	READY = CLI_LONG,
	READY_TIMEOUT,
	SETTLE,
	EXCLUSIVE,
	COOPERATIVE,
	LOCK,
	RESPAWN,
	ALLOW,
	ALLOW_UID,
	PIDFILE,
	SWAP,
	QUERY
};

static const struct cli_option table[] = {
	{ 'S', "control", "PATH", "the socket for --swap and --query" },
	{ READY, "ready", "MODE",
	    "auto, notify, fd:N, exec:STRING or delay:D" },
	{ READY_TIMEOUT, "ready-timeout", "D",
	    "roll back if not ready after D (30s)" },
	{ SETTLE, "settle", "D", "keep the old generation D longer (500ms)" },
	{ 's', "signal", "SIG", "what drains a generation (TERM)" },
	{ 'g', "grace", "D", "from that signal to KILL (30s)" },
	{ EXCLUSIVE, "exclusive", NULL, "never two generations at once" },
	{ COOPERATIVE, "cooperative", NULL,
	    "never two writers; see the manual" },
	{ LOCK, "lock", "FILE", "with either: wait until this flock is free" },
	{ RESPAWN, "respawn", NULL, "restart a server that dies" },
	{ ALLOW, "allow", "PATTERN", "programs that a request may name" },
	{ ALLOW_UID, "allow-uid", "UID", "another user who may make requests" },
	{ PIDFILE, "pidfile", "FILE", "write the pid of pg-handoff here" },
	{ SWAP, "swap", NULL, "ask for a swap, and wait for the outcome" },
	{ QUERY, "query", NULL, "ask what is being served" },
	{ 'J', "json", NULL, "with --swap or --query, print JSON" },
	{ 0 },
};

static struct cli cli = {
	.name = "pg-handoff",
	.usage =
	    "Usage: pg-handoff [options] [--] COMMAND [ARG...]\n"
	    "       pg-handoff -S PATH --swap [-J] [PROGRAM]\n"
	    "       pg-handoff -S PATH --query [-J]\n"
	    "Replace a running server without refusing a connection, or roll back.\n",
	.tables = { table, socket_options },
	.examples = "  pg-handoff -S ctl -l 8080 gunicorn app:app &\n"
		    "  pg-handoff -S ctl --swap\n",
	.misuse = EXIT_WRAPPER,
	.wrapper = true,
};

static const char *
after(const char *prefix)
{
	return strncasecmp(optarg, prefix, strlen(prefix)) == 0 ?
	    optarg + strlen(prefix) :
	    "";
}

static enum readiness
readiness_parse(struct options *opt)
{
	long long fd;

	if (strcasecmp(optarg, "auto") == 0)
		return READY_AUTO;
	if (strcasecmp(optarg, "notify") == 0)
		return READY_NOTIFY;
	if (parse_number(after("fd:"), SOCKETS_FIRST, INT_MAX - 1, &fd) == 0) {
		opt->ready_fd = (int)fd;
		return READY_FD;
	}
	if ((opt->ready_script = after("exec:"))[0] != '\0')
		return READY_EXEC;
	if (parse_duration(after("delay:"), &opt->ready_delay) == 0 &&
	    opt->ready_delay != NEVER)
		return READY_DELAY;
	cli_reject(
	    "auto, notify, fd:N (above the sockets), exec:STRING or delay:D");
}

static void
resident_take(struct options *opt, int key)
{
	switch (key) {
	case READY:
		opt->readiness = readiness_parse(opt);
		break;
	case READY_TIMEOUT:
		if ((opt->ready_timeout = cli_duration()) == 0)
			cli_reject("more than 0, or inf for no limit");
		break;
	case SETTLE:
		if ((opt->settle = cli_duration()) == NEVER)
			cli_reject("a finite duration");
		break;
	case 's':
		opt->signal = cli_signal();
		break;
	case 'g':
		opt->grace = cli_duration();
		break;
	case EXCLUSIVE:
		opt->exclusive = true;
		break;
	case COOPERATIVE:
		opt->cooperative = true;
		break;
	case LOCK:
		opt->lock = optarg;
		break;
	case RESPAWN:
		opt->respawn = true;
		break;
	case ALLOW:
		if (optarg[0] != '/')
			cli_reject(
			    "a pattern for a real path, which begins with /");
		if (ARRAY_PUSH(&opt->allowed, optarg) == -1)
			cli_misuse("cannot take --allow: %m");
		break;
	case ALLOW_UID:
		if (ARRAY_PUSH(&opt->users, (uid_t)cli_number(0, (uid_t)-2)) ==
		    -1)
			cli_misuse("cannot take --allow-uid: %m");
		break;
	case PIDFILE:
		opt->pidfile = optarg;
		break;
	default:
		socket_options_take(&opt->sockets, key);
	}
}

static void
resident_check(const struct options *opt)
{
	if (opt->command[0] == NULL)
		cli_misuse(
		    "no command; give one, or --swap or --query, or try --help");
	if (opt->command[1] == NULL && opt->sockets.listen.count == 0 &&
	    (strcmp(opt->command[0], "swap") == 0 ||
		strcmp(opt->command[0], "query") == 0))
		cli_misuse("for a request, use --%s; for a program, ./%s",
		    opt->command[0], opt->command[0]);
	if (opt->json)
		cli_misuse("--json goes with --swap or --query");
	if (opt->exclusive && opt->cooperative)
		cli_misuse("choose one of --exclusive and --cooperative");
	if (opt->lock != NULL && !opt->exclusive && !opt->cooperative)
		cli_misuse("--lock needs --exclusive or --cooperative");
	if (opt->cooperative && opt->readiness != READY_AUTO)
		cli_misuse(
		    "--ready does not go with --cooperative, whose server says ready itself");
	if (opt->readiness == READY_DELAY &&
	    opt->ready_delay >= opt->ready_timeout)
		cli_misuse(
		    "--ready delay: must be shorter than --ready-timeout");
	if (opt->readiness == READY_FD &&
	    opt->ready_fd >= sysconf(_SC_OPEN_MAX))
		cli_misuse("--ready fd:%d is past the limit on descriptors",
		    opt->ready_fd);
	if (opt->control == NULL && opt->allowed.count + opt->users.count > 0)
		cli_misuse(
		    "--allow and --allow-uid need a control socket: -S PATH");
}

static void
client_check(const struct options *opt, bool resident_options)
{
	const char *operand = opt->command[0];

	if (opt->control == NULL)
		cli_misuse("say which pg-handoff to ask: -S PATH");
	if (resident_options)
		cli_misuse(
		    "a request takes only -S and -J; the other options belong to the running pg-handoff");
	if (operand != NULL && opt->role == ROLE_QUERY)
		cli_misuse("--query takes no operand");
	if (operand != NULL && opt->command[1] != NULL)
		cli_misuse(
		    "--swap takes one PROGRAM, after any options; a request never changes the arguments");
}

/* A client's mistakes have their own status, wherever they stand. */
static bool
looks_like_client(char *argv[])
{
	while (*++argv != NULL && strcmp(*argv, "--") != 0)
		if (strcmp(*argv, "--swap") == 0 ||
		    strcmp(*argv, "--query") == 0)
			return true;
	return false;
}

void
options_parse(struct options *opt, int argc, char *argv[])
{
	bool resident_options = false;
	const char *expected;

	*opt = (struct options){ .sockets.mode = SOCKET_MODE,
		.ready_timeout = 30 * SECOND,
		.settle = SECOND / 2,
		.grace = 30 * SECOND,
		.signal = SIGTERM };
	cli.misuse = looks_like_client(argv) ? EXIT_MISUSE : EXIT_WRAPPER;
	for (int key; (key = cli_next(&cli, argc, argv)) != -1;)
		if (key == 'S') {
			if ((expected =
				    address_parse_unix(opt->control = optarg,
					&opt->control_address)) != NULL)
				cli_reject(expected);
		} else if (key == SWAP || key == QUERY) {
			if (opt->role != ROLE_RESIDENT)
				cli_misuse("choose one of --swap and --query");
			opt->role = key == SWAP ? ROLE_SWAP : ROLE_QUERY;
		} else if (key == 'J')
			opt->json = true;
		else {
			resident_take(opt, key);
			resident_options = true;
		}
	opt->command = argv + optind;
	cli.misuse = opt->role == ROLE_RESIDENT ? EXIT_WRAPPER : EXIT_MISUSE;
	if (opt->role == ROLE_RESIDENT)
		resident_check(opt);
	else
		client_check(opt, resident_options);
}
