/*
 * duel LABEL ROUNDS [:: NAME [-b SCRIPT] COMMAND...]...
 *
 * Times the commands in turn, round after round, and prints the first against
 * each of the others: median times, and the median and quartiles of the ratio
 * within a round.  The time of a contender named "base" is taken off the rest.
 *
 * With -b, SCRIPT is started first, in a new session, and prints a line when it
 * is ready.  %p in COMMAND is then its pid, and the clock runs until all of its
 * processes have been reaped.  @kill and @killpg send KILL with no command.
 */
#include <sys/prctl.h>
#include <sys/wait.h>

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CONTENDERS_MAX = 8, ROUNDS_MAX = 4000, WORDS_MAX = 32 };

static struct contender {
	const char *name, *script;
	char **argv;
	double times[ROUNDS_MAX];
} contenders[CONTENDERS_MAX];

static int count, rounds;

static double
now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return (double)t.tv_sec * 1e3 + (double)t.tv_nsec / 1e6;
}

static pid_t
script_start(const char *script)
{
	char line[64];
	int ready[2];
	pid_t pid;

	if (pipe2(ready, O_CLOEXEC) == -1 || (pid = fork()) == -1)
		err(1, "fork");
	if (pid == 0) {
		setsid();
		dup2(ready[1], STDOUT_FILENO);
		execl("/bin/sh", "sh", "-c", script, nullptr);
		err(1, "sh");
	}
	close(ready[1]);
	if (read(ready[0], line, sizeof(line)) <= 0)
		errx(1, "did not start: %s", script);
	close(ready[0]);
	usleep(20000); /* its last processes are still going to sleep */
	return pid;
}

static pid_t
command_start(char *const argv[], pid_t target)
{
	char *words[WORDS_MAX] = { argv[0] }, number[16];
	pid_t pid;

	if (argv[0][0] == '@') {
		kill(strcmp(argv[0], "@kill") == 0 ? target : -target, SIGKILL);
		return 0;
	}
	snprintf(number, sizeof(number), "%d", target);
	for (int i = 1; i < WORDS_MAX - 1 && argv[i] != nullptr; i++)
		words[i] = strcmp(argv[i], "%p") == 0 ? number : argv[i];
	if (posix_spawn(&pid, words[0], nullptr, nullptr, words, environ) != 0)
		errx(1, "cannot run %s", words[0]);
	return pid;
}

static double
contender_time(const struct contender *contender)
{
	pid_t target =
	    contender->script != nullptr ? script_start(contender->script) : 0;
	double start = now();
	pid_t command = command_start(contender->argv, target), pid;
	int status;

	while ((pid = wait(&status)) != -1)
		if (pid == command && status != 0)
			errx(1, "%s failed with wait status %d",
			    contender->name, status);
	return now() - start;
}

static int
double_compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	    (*(const double *)a < *(const double *)b);
}

static double
quantile(const double *values, double share)
{
	static double sorted[ROUNDS_MAX];

	memcpy(sorted, values, (size_t)rounds * sizeof(*values));
	qsort(sorted, (size_t)rounds, sizeof(*sorted), double_compare);
	return sorted[(int)(share * (rounds - 1) + 0.5)];
}

static void
row_print(FILE *out, const char *label, const struct contender *ours,
    const struct contender *peer, double base)
{
	static double ratios[ROUNDS_MAX];

	for (int i = 0; i < rounds; i++)
		ratios[i] = (ours->times[i] - base) / (peer->times[i] - base);
	fprintf(out, "%-38s %8.2f  %-18s %8.2f %6.2f  %.2f-%.2f\n", label,
	    quantile(ours->times, 0.5) - base, peer->name,
	    quantile(peer->times, 0.5) - base, quantile(ratios, 0.5),
	    quantile(ratios, 0.25), quantile(ratios, 0.75));
}

/* Once, so that no contender is timed searching. */
static char *
program_find(char *name)
{
	char *directories = strdup(getenv("PATH") ?: ""), *next = directories,
	     *path = nullptr;

	for (const char *each;
	    path == nullptr && (each = strsep(&next, ":")) != nullptr;)
		if (asprintf(&path, "%s/%s", each, name) == -1 ||
		    access(path, X_OK) == -1) {
			free(path);
			path = nullptr;
		}
	free(directories);
	return path ?: name;
}

static void
contenders_parse(char **word)
{
	for (; *word != nullptr; word++) {
		if (strcmp(*word, "::") != 0 || count == CONTENDERS_MAX)
			continue;

		struct contender *next = &contenders[count++];

		*word = nullptr;
		next->name = *++word;
		if (strcmp(word[1], "-b") == 0)
			next->script = *(word += 2);
		next->argv = word + 1;
		if (strchr(word[1], '/') == nullptr)
			word[1] = program_find(word[1]);
	}
}

int
main(int argc, char *argv[])
{
	FILE *out = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "w");

	if (argc < 6 || (rounds = atoi(argv[2])) < 1 || rounds > ROUNDS_MAX ||
	    out == nullptr)
		errx(2,
		    "usage: duel LABEL ROUNDS [:: NAME [-b SCRIPT] COMMAND...]...");
	contenders_parse(argv + 3);
	if (freopen("/dev/null", "w", stdout) == nullptr ||
	    prctl(PR_SET_CHILD_SUBREAPER, 1) == -1)
		err(1, "cannot set up");

	/* The first look at a process costs the most, whoever takes it. */
	for (int i = 0; rounds > 1 && i < count; i++)
		contender_time(&contenders[i]);

	/* Shuffled, for each run leaves work behind for the next. */
	for (int round = 0, order[CONTENDERS_MAX] = {}; round < rounds;
	    round++) {
		for (int i = 0; i < count; i++) {
			long other = random() % (i + 1);

			order[i] = order[other];
			order[other] = i;
		}
		for (int i = 0; i < count; i++)
			contenders[order[i]].times[round] =
			    contender_time(&contenders[order[i]]);
	}

	bool based = strcmp(contenders[count - 1].name, "base") == 0;
	double base = based ? quantile(contenders[--count].times, 0.5) : 0;

	for (int i = 1; i < count; i++)
		row_print(out, i == 1 ? argv[1] : "", &contenders[0],
		    &contenders[i], base);
	return fclose(out) != 0;
}
