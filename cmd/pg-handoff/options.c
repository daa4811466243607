#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/parse.h"
#include "options.h"

enum {
	READY = CLI_LONG,
	READY_TIMEOUT,
	SETTLE,
	DRAIN,
	PROBATION,
	EXCLUSIVE,
	COOPERATIVE,
	LOCK,
	RESPAWN,
	ALLOW,
	ALLOW_UID,
	PIDFILE,
	WAIT,
	/* In the order of enum verb. */
	QUERY,
	SWAP,
	ROLLBACK,
	STOP,
};

static const struct cli_option table[] = {
	{ 'S', "control", "PATH", "the socket for --swap and other requests" },
	{ 'C', "chdir", "DIR", "run each generation where DIR leads then" },
	{ 'n', "name", "NAME", "call the generations NAME.1, NAME.2, ..." },
	{ READY, "ready", "MODE",
	    "auto, http:PATH, exec:CMD, notify, fd:N, delay:D" },
	{ READY_TIMEOUT, "ready-timeout", "D",
	    "roll back if not ready after D (30s)" },
	{ SETTLE, "settle", "D", "keep the old generation D longer (500ms)" },
	{ DRAIN, "drain", "D", "wait D for its keep-alive connections (5s)" },
	{ PROBATION, "probation", "D",
	    "go back if a release fails within D (1m)" },
	{ 's', "signal", "SIG", "what stops a generation (TERM)" },
	{ 'g', "grace", "D", "from that signal to KILL (30s)" },
	{ EXCLUSIVE, "exclusive", nullptr, "never two generations at once" },
	{ COOPERATIVE, "cooperative", nullptr,
	    "never two writers; see the manual" },
	{ LOCK, "lock", "FILE", "with either: wait until this flock is free" },
	{ RESPAWN, "respawn", nullptr, "restart a server that dies" },
	{ ALLOW, "allow", "PATTERN", "programs that a request may name" },
	{ ALLOW_UID, "allow-uid", "USER",
	    "another user who may make requests" },
	{ PIDFILE, "pidfile", "FILE", "write the pid of pg-handoff here" },
	{ SWAP, "swap", nullptr, "ask for a swap, and wait for the outcome" },
	{ ROLLBACK, "rollback", nullptr, "swap to the previous release" },
	{ QUERY, "query", nullptr, "ask what is being served" },
	{ WAIT, "wait", "D", "with --query, wait up to D for readiness" },
	{ STOP, "stop", nullptr, "stop it all, and wait until it is gone" },
	{ 'J', "json", nullptr, "with a request, print JSON" },
	{},
};

static struct cli cli = {
	.name = "pg-handoff",
	.usage =
	    "Usage: pg-handoff [options] [--] COMMAND [ARG...]\n"
	    "       pg-handoff -S PATH --swap [-J] [PROGRAM]\n"
	    "       pg-handoff -S PATH --rollback | --stop | --query [--wait D] [-J]\n"
	    "Replace a running server with no failed request, or roll back.\n",
	.tables = { table, socket_options },
	.examples = "  pg-handoff -S ctl --ready http:/up npm start &\n"
		    "  pg-handoff -S ctl --swap\n",
	.misuse = EXIT_WRAPPER,
	.wrapper = true,
};

/* Returns false if the option is not about the policy. */
static bool
policy_take(struct policy *policy, int key)
{
	switch (key) {
	case READY:
		if (!readiness_parse(&policy->readiness, optarg))
			cli_reject(
			    "auto, http:PATH, an http:// URL, exec:STRING, notify, fd:N (above the sockets) or delay:D");
		break;
	case READY_TIMEOUT:
		if ((policy->ready_timeout = cli_duration()) == 0)
			cli_reject("more than 0, or inf for no limit");
		break;
	case SETTLE:
		if ((policy->settle = cli_duration()) == NEVER)
			cli_reject("a finite duration");
		break;
	case DRAIN:
		policy->drain = cli_duration();
		break;
	case PROBATION:
		policy->probation = cli_duration();
		break;
	case EXCLUSIVE:
		policy->exclusive = true;
		break;
	case LOCK:
		policy->lock = optarg;
		break;
	case RESPAWN:
		policy->respawn = true;
		break;
	case 'C':
		if ((policy->directory = optarg)[0] == '\0')
			cli_reject("a directory");
		break;
	default:
		return false;
	}
	return true;
}

static void
resident_take(struct options *opt, int key)
{
	switch (key) {
	case 'n':
		if (!record_name_valid(opt->launch.name = optarg) ||
		    strlen(optarg) > LAUNCH_NAME_MAX)
			cli_reject("1 to 50 bytes, not all digits");
		break;
	case 's':
		opt->launch.signal = cli_signal();
		break;
	case 'g':
		opt->launch.grace = cli_duration();
		break;
	case COOPERATIVE:
		opt->launch.cooperative = true;
		break;
	case ALLOW:
		if (optarg[0] != '/')
			cli_reject(
			    "a pattern for a real path, which begins with /");
		if (ARRAY_PUSH(&opt->control.programs, optarg) == -1)
			cli_misuse("cannot take --allow: %m");
		break;
	case ALLOW_UID:
		if (ARRAY_PUSH(&opt->control.users,
			cli_user("a user's name or number")) == -1)
			cli_misuse("cannot take --allow-uid: %m");
		break;
	case PIDFILE:
		opt->pidfile = optarg;
		break;
	default:
		if (!policy_take(&opt->policy, key))
			socket_options_take(&opt->sockets, key);
	}
}

static void
resident_check(const struct options *opt, bool ready_given)
{
	const struct policy *policy = &opt->policy;
	char **command = opt->launch.command;
	const char *file;

	if (command[0] == nullptr)
		cli_misuse(
		    "no command; give one, or --swap or --query, or try --help");
	if (command[1] == nullptr && opt->sockets.listen.count == 0 &&
	    request_parse(command[0], &file) != VERB_NONE)
		cli_misuse("for a request, use --%s; for a program, ./%s",
		    command[0], command[0]);
	if (opt->json || opt->wait != 0)
		cli_misuse(opt->json ? "--json goes with --swap or --query" :
				       "--wait goes with --query");
	if (policy->exclusive && opt->launch.cooperative)
		cli_misuse("choose one of --exclusive and --cooperative");
	if (policy->lock != nullptr && !policy->exclusive &&
	    !opt->launch.cooperative)
		cli_misuse("--lock needs --exclusive or --cooperative");
	if (opt->launch.cooperative && ready_given)
		cli_misuse(
		    "--ready does not go with --cooperative, whose server says ready itself");
	if (policy->readiness.delay >= policy->ready_timeout)
		cli_misuse(
		    "--ready delay: must be shorter than --ready-timeout");
	if (policy->readiness.fd >= sysconf(_SC_OPEN_MAX) - 1)
		cli_misuse("--ready fd:%d is past the limit on descriptors",
		    policy->readiness.fd);
	if (opt->control.path == nullptr &&
	    opt->control.programs.count + opt->control.users.count > 0)
		cli_misuse(
		    "--allow and --allow-uid need a control socket: -S PATH");
}

static void
client_check(const struct options *opt, bool resident_options)
{
	char **operands = opt->launch.command;

	if (opt->control.path == nullptr)
		cli_misuse("say which pg-handoff to ask: -S PATH");
	if (resident_options)
		cli_misuse(
		    "a request takes only -S and -J; the other options belong to the running pg-handoff");
	if (opt->wait != 0 && opt->verb != VERB_QUERY)
		cli_misuse("--wait goes with --query; --%s waits by itself",
		    verb_name(opt->verb));
	if (operands[0] != nullptr && opt->verb != VERB_SWAP)
		cli_misuse("--%s takes no operand", verb_name(opt->verb));
	if (operands[0] != nullptr && operands[1] != nullptr)
		cli_misuse(
		    "--swap takes one PROGRAM, after any options; a request never changes the arguments");
}

/* A client's mistakes have their own status, wherever they stand. */
static bool
looks_like_client(char *argv[])
{
	const char *file;

	while (*++argv != nullptr && strcmp(*argv, "--") != 0)
		if (strncmp(*argv, "--", 2) == 0 &&
		    request_parse(*argv + 2, &file) != VERB_NONE)
			return true;
	return false;
}

/* Returns false if the option is for the resident alone. */
static bool
client_take(struct options *opt, int key)
{
	const char *expected;

	if (key == 'S') {
		if ((expected = address_parse_unix(opt->control.path = optarg,
			 &opt->control.address)) != nullptr)
			cli_reject(expected);
	} else if (key >= QUERY && key <= STOP) {
		if (opt->verb != VERB_NONE)
			cli_misuse(
			    "choose one of --swap, --rollback, --query and --stop");
		opt->verb = VERB_QUERY + (key - QUERY);
	} else if (key == WAIT)
		opt->wait = cli_duration();
	else if (key == 'J')
		opt->json = true;
	else
		return false;
	return true;
}

void
options_parse(struct options *opt, int argc, char *argv[])
{
	bool resident_options = false;

	*opt = (struct options){ .sockets.mode = SOCKET_MODE,
		.launch = { .signal = SIGTERM, .grace = 30 * SECOND },
		.policy = { .ready_timeout = 30 * SECOND,
		    .settle = SECOND / 2,
		    .drain = 5 * SECOND,
		    .probation = 60 * SECOND } };
	readiness_parse(&opt->policy.readiness, "auto");

	cli.misuse = looks_like_client(argv) ? EXIT_MISUSE : EXIT_WRAPPER;
	for (int key; (key = cli_next(&cli, argc, argv)) != -1;)
		if (!client_take(opt, key)) {
			resident_take(opt, key);
			resident_options = true;
		}
	opt->launch.command = argv + optind;
	opt->launch.dialects = opt->sockets.dialects;
	opt->launch.ready_fd = opt->policy.readiness.fd;
	ARRAY_FOREACH(slot, &opt->sockets.listen)
		slot->grouped = !opt->launch.cooperative;
	cli.misuse = opt->verb == VERB_NONE ? EXIT_WRAPPER : EXIT_MISUSE;
	if (opt->verb == VERB_NONE)
		resident_check(opt, !readiness_is_auto(&opt->policy.readiness));
	else
		client_check(opt, resident_options);
}
