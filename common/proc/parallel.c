#include <sys/param.h>

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"
#include "proc/procfs.h"
#include "proc/parallel.h"

/* With no answer for this long, add workers; and for this long, give up. */
#define STALL ((msec_t)20)
#define PATIENCE SECOND

enum { PIDS_PER_WORKER = 32, CPUS_MAX = 8, WORKERS_MAX = 512 };

/* A worker that was left behind may wake at any time, and finds this. */
struct survey {
	pthread_mutex_t lock;
	pthread_cond_t finished;
	survey_probe *probe;
	const pid_t *pids;
	struct answer *answers; /* NULL once the caller has left */
	size_t count, taken, done;
	int users;
};

/* Called with the lock held. */
static void
survey_leave(struct survey *survey)
{
	bool last = --survey->users == 0;

	pthread_mutex_unlock(&survey->lock);
	if (last)
		free(survey);
}

/* Called with the lock held. */
static void
survey_work(struct survey *survey)
{
	while (survey->answers != NULL && survey->taken < survey->count) {
		size_t index = survey->taken++;
		pid_t pid = survey->pids[index];

		pthread_mutex_unlock(&survey->lock);
		struct answer answer = survey->probe(pid);

		pthread_mutex_lock(&survey->lock);
		if (survey->answers == NULL)
			free(answer.data);
		else
			survey->answers[index] = answer;
		if (++survey->done == survey->count)
			pthread_cond_signal(&survey->finished);
	}
}

static void *
worker_run(void *context)
{
	struct survey *survey = context;

	pthread_mutex_lock(&survey->lock);
	survey_work(survey);
	survey_leave(survey);
	return NULL;
}

static void
workers_add(struct survey *survey, size_t count)
{
	sigset_t all, old;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	for (; count > 0 && survey->users < WORKERS_MAX &&
	     pthread_create(&thread, NULL, worker_run, survey) == 0;
	     count--) {
		pthread_detach(thread);
		survey->users++;
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static size_t
workers_wanted(size_t count)
{
	cpu_set_t cpus;
	size_t most = sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ?
	    (size_t)CPU_COUNT(&cpus) :
	    1;

	return MIN(1 + count / PIDS_PER_WORKER, MIN(most, CPUS_MAX));
}

static void
survey_await(struct survey *survey, msec_t patience)
{
	msec_t deadline = clock_after(patience);

	for (size_t seen = survey->done;
	     survey->done < survey->count && !clock_passed(deadline);) {
		msec_t until = clock_after(STALL);
		struct timespec ts = { until / SECOND,
			until % SECOND * 1000000 };

		pthread_cond_timedwait(&survey->finished, &survey->lock, &ts);
		if (survey->done > seen)
			deadline = clock_after(patience);
		else
			workers_add(survey,
			    MIN((size_t)survey->users,
				survey->count - survey->taken));
		seen = survey->done;
	}
}

struct answer *
survey_run(const struct pids *pids, survey_probe *probe, bool may_block)
{
	struct answer *answers = calloc(pids->count + 1, sizeof(*answers));
	struct survey *survey =
	    answers != NULL ? malloc(sizeof(*survey)) : NULL;
	pthread_condattr_t monotonic;

	if (survey == NULL) {
		free(answers);
		return NULL;
	}
	for (size_t i = 0; i < pids->count; i++)
		answers[i].error = ETIMEDOUT;
	*survey =
	    (struct survey){ .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
		    .probe = probe,
		    .pids = pids->at,
		    .answers = answers,
		    .count = pids->count,
		    .users = 1 };
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&survey->finished, &monotonic);

	pthread_mutex_lock(&survey->lock);
	if (pids->count > 0)
		workers_add(survey, workers_wanted(pids->count) - !may_block);
	if (!may_block || survey->users == 1)
		survey_work(survey);
	survey_await(survey, may_block ? PATIENCE : NEVER);
	survey->answers = NULL;
	survey_leave(survey);
	return answers;
}

struct answer *
survey_strict(const struct pids *pids, survey_probe *probe, bool may_block)
{
	struct answer *answers = survey_run(pids, probe, may_block);

	for (size_t i = 0; answers != NULL && i < pids->count; i++) {
		const int error = answers[i].error;

		if (procfs_is_fault(error)) {
			survey_free(answers, pids->count);
			errno = error;
			return NULL;
		}
	}
	return answers;
}

void
survey_free(struct answer *answers, size_t count)
{
	for (size_t i = 0; answers != NULL && i < count; i++)
		free(answers[i].data);
	free(answers);
}

struct answer
survey_memory(pid_t pid, const char *file)
{
	struct answer answer = { 0 };
	pid_t tid;

	answer.data = procfs_slurp(pid, file, &answer.length);
	answer.error = answer.data == NULL ? errno : 0;
	/* A main thread that has ended has no memory to show. */
	if (answer.length == 0 && (tid = procfs_other_thread(pid)) != -1) {
		free(answer.data);
		answer.data = procfs_slurp(tid, file, &answer.length);
		answer.error = answer.data == NULL ? errno : 0;
	}
	return answer;
}
