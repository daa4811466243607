/*
 * Runs jobs that try to escape, ends them, and counts the ones that leak.
 * Every member holds one pipe, so its end of file proves that all are gone.
 *
 *	storm table [WRAPPER...]	each escape against each end
 *	storm race COUNT SEED		kills within the first 3 ms
 *	storm soak COUNT SEED		random escapes and random ends
 */
#include <sys/wait.h>

#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "proc/proc.h"

static constexpr msec_t PATIENCE = 30 * SECOND;

static const struct escape {
	const char *name, *script;
} escapes[] = {
	{ "background", "member hold &" },
	{ "orphan", "(member hold &)" },
	{ "setsid", "setsid member hold &" },
	{ "daemon", "member daemon" },
	{ "set -m", "bash -c 'set -m; member hold &' 2>/dev/null" },
	{ "ignores TERM", "(trap '' TERM; exec member hold) &" },
	{ "stopped", "setsid member stopped" },
	{ "env -i", "env -i \"$(command -v member)\" daemon" },
	{ "re-fork", "member hop" },
	{ "re-fork, setsid", "(trap '' TERM; exec member hop setsid)" },
	{ "thread's fork", "setsid member thread &" },
	{ "no main thread", "setsid member headless &" },
	{ "nested guard",
	    "pg-shell-guard -qo none -c 'member daemon; sleep 300' &" },
};

enum end { OWNER, GUARD, GROUP, TERM, EXIT, KEEPER, ENDS };

static const char *const end_names[] = { "owner", "guard", "group", "TERM",
	"exit", "keeper" };

static char *guard_words[] = { "pg-shell-guard", "-q", "-g", "50ms", "--linger",
	"0", nullptr };
static char **wrapper = guard_words;
static msec_t patience = PATIENCE;

struct job {
	pid_t owner, guard;
	int life;  /* the members' stdout */
	int input; /* the command exits when this closes */
};

static bool
hung_up(int fd, int timeout)
{
	struct pollfd end = { .fd = fd };

	return poll(&end, 1, timeout) == 1;
}

static void
guard_exec(const char *script, int input, int life)
{
	char *argv[32], **next = argv, *text;

	if (asprintf(&text, "%s\necho $PPID; read -r line", script) == -1)
		err(2, "asprintf");
	for (char **word = wrapper; *word != nullptr && next < argv + 28;
	    word++)
		*next++ = *word;
	memcpy(next, (char *[]){ "sh", "-c", text, nullptr },
	    4 * sizeof(*next));
	dup2(input, STDIN_FILENO);
	dup2(life, STDOUT_FILENO);
	execvp(argv[0], argv);
	err(2, "%s", argv[0]);
}

/* The owner exits 1 if the guard returned before the job was empty. */
static struct job
job_start(const char *script)
{
	int life[2], input[2], news[2];
	struct job job;

	if (pipe2(life, O_CLOEXEC) == -1 || pipe2(input, O_CLOEXEC) == -1 ||
	    pipe2(news, O_CLOEXEC) == -1 || (job.owner = fork()) == -1)
		err(2, "cannot start a job");
	if (job.owner == 0) {
		if ((job.guard = fork()) == 0) {
			setpgid(0, 0);
			guard_exec(script, input[0], life[1]);
		}
		setpgid(job.guard, job.guard);
		close(life[1]);
		close(input[1]);
		if (write(news[1], &job.guard, sizeof(job.guard)) == -1)
			_exit(2);
		waitpid(job.guard, nullptr, 0);
		_exit(!hung_up(life[0], 0));
	}
	close(life[1]);
	close(input[0]);
	close(news[1]);
	if (read(news[0], &job.guard, sizeof(job.guard)) != sizeof(job.guard) ||
	    job.guard <= 0)
		errx(2, "cannot start a guard");
	close(news[0]);
	job.life = life[0];
	job.input = input[1];
	return job;
}

/* The member and the command each print a pid.  Returns the keeper's. */
static pid_t
job_await_members(const struct job *job)
{
	struct pollfd in = { .fd = job->life, .events = POLLIN };
	pid_t keeper = job->guard, pid = 0;
	struct proc proc;
	char digit;

	for (int lines = 0; lines < 2;) {
		if (poll(&in, 1, PATIENCE) != 1 ||
		    read(job->life, &digit, 1) != 1)
			errx(2, "the job did not come alive");
		if (digit != '\n') {
			pid = pid * 10 + digit - '0';
			continue;
		}
		if (proc_read(pid, &proc) == 0 && proc.ppid == job->guard)
			keeper = pid;
		pid = 0;
		lines++;
	}
	return keeper;
}

static bool
job_end(struct job *job, enum end end, pid_t keeper)
{
	const pid_t victims[] = { [OWNER] = job->owner,
		[GUARD] = job->guard,
		[GROUP] = -job->guard,
		[TERM] = job->guard,
		[KEEPER] = keeper };
	int status;

	if (end == EXIT)
		(void)!write(job->input, "\n", 1);
	else
		kill(victims[end], end == TERM ? SIGTERM : SIGKILL);

	bool clean = hung_up(job->life, (int)patience);

	close(job->life);
	close(job->input);
	waitpid(job->owner, &status, 0);
	return clean && (end < TERM || status == 0);
}

static bool
cell_run(const struct escape *escape, enum end end)
{
	struct job job = job_start(escape->script);

	return job_end(&job, end, job_await_members(&job));
}

static int
table_run(void)
{
	int dirty = 0;

	printf("%16s", "");
	for (enum end end = 0; end < ENDS; end++)
		printf(" %6s", end_names[end]);
	for (size_t i = 0; i < LENGTH(escapes); i++) {
		printf("\n%-16s", escapes[i].name);
		for (enum end end = 0; end < ENDS; end++) {
			bool clean = cell_run(&escapes[i], end);

			printf(" %6s", clean ? "clean" : "DIRTY");
			dirty += !clean;
		}
	}
	printf("\n%zu jobs, %d dirty\n", LENGTH(escapes) * ENDS, dirty);
	return dirty > 0;
}

static int
random_run(bool race, int count)
{
	int dirty = 0;

	for (int i = 0; i < count; i++) {
		const struct escape *escape =
		    &escapes[random() % (long)LENGTH(escapes)];
		enum end end = (enum end)(random() % (race ? TERM + 1 : ENDS));
		bool clean;

		if (race) {
			struct job job = job_start(escape->script);

			usleep((useconds_t)(random() % 3000));
			clean = job_end(&job, end, 0);
		} else
			clean = cell_run(escape, end);
		if (!clean)
			printf("dirty: %s, %s\n", escape->name, end_names[end]);
		dirty += !clean;
	}
	printf("%d jobs, %d dirty\n", count, dirty);
	return dirty > 0;
}

int
main(int argc, char *argv[])
{
	/* As on a real host, another session adopts our orphans. */
	if (!isatty(STDOUT_FILENO))
		setsid();
	if (argc > 2 && strcmp(argv[1], "table") == 0) {
		wrapper = argv + 2;
		patience = 50;
	}
	if (argc > 1 && strcmp(argv[1], "table") == 0)
		return table_run();
	if (argc != 4)
		errx(2,
		    "usage: storm table [WRAPPER...] | race|soak COUNT SEED");
	srandom((unsigned)atoi(argv[3]));
	return random_run(strcmp(argv[1], "race") == 0, atoi(argv[2]));
}
