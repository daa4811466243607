#include <pwd.h>
#include <strings.h>
#include <unistd.h>

#include "base/parse.h"
#include "base/pids.h"
#include "job/record.h"
#include "select/selectors.h"

enum { SELF = CLI_SHARED, PORT, GROUP, SESSION, PIDFILE, ABANDONED };

const struct cli_option selector_options[] = {
	{ SELF, "self", NULL, "the innermost job that the caller is in" },
	{ PORT, "port", "PORT", "the trees that listen on a TCP or UDP port" },
	{ GROUP, "group", "PGID", "a process group, with its descendants" },
	{ SESSION, "session", "SID", "a session, with its descendants" },
	{ PIDFILE, "pidfile", "FILE", "the tree whose pid is in FILE" },
	{ ABANDONED, "abandoned", NULL, "jobs whose guard is gone" },
	{ 'u', "user", "USER|all", "whose jobs names and ids match (yours)" },
	{ 0 },
};

static uid_t
user_parse(void)
{
	const struct passwd *entry;
	long long uid;

	if (strcasecmp(optarg, "all") == 0)
		return ANY_USER;
	if (parse_number(optarg, 0, ANY_USER - 1, &uid) == 0)
		return (uid_t)uid;
	if ((entry = getpwnam(optarg)) == NULL)
		cli_reject("a user's name or number, or all");
	return entry->pw_uid;
}

/* Were the last one to win, the first would be passed over in silence. */
static void
once(bool given, const char *option)
{
	if (given)
		cli_misuse("%s is given twice; run once for each", option);
}

void
selector_take(struct selector *selector, int key)
{
	switch (key) {
	case SELF:
		selector->self = true;
		break;
	case PORT:
		once(selector->port != 0, "--port");
		optarg += optarg[0] == ':'; /* as lsof and URLs write it */
		selector->port = (int)cli_number(1, 65535);
		break;
	case GROUP:
		once(selector->group != 0, "--group");
		selector->group = (pid_t)cli_number(1, PID_LAST);
		break;
	case SESSION:
		once(selector->session != 0, "--session");
		selector->session = (pid_t)cli_number(1, PID_LAST);
		break;
	case PIDFILE:
		once(selector->pidfile != NULL, "--pidfile");
		if ((selector->pidfile = optarg)[0] == '\0')
			cli_reject("the name of a file");
		break;
	case ABANDONED:
		selector->abandoned = true;
		break;
	default:
		once(selector->user_given, "--user");
		selector->user = user_parse();
		selector->user_given = true;
	}
}

pid_t
selector_pid(const char *operand)
{
	long long pid;

	return parse_number(operand, 1, PID_LAST, &pid) == 0 ? (pid_t)pid : 0;
}

void
selector_finish(struct selector *selector, char *operands[])
{
	selector->operands = operands;
	if (!selector->user_given)
		selector->user = geteuid();
	for (; *operands != NULL; operands++)
		if (selector_pid(*operands) == 0 &&
		    !record_name_valid(*operands))
			cli_misuse(
			    "'%.200s' is neither a pid from 1 to %d nor a job's name or id",
			    *operands, PID_LAST);
}

bool
selector_is_empty(const struct selector *s)
{
	return s->operands[0] == NULL && s->pidfile == NULL && s->port == 0 &&
	    s->group == 0 && s->session == 0 && !s->self && !s->abandoned;
}
