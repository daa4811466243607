#include <sys/param.h>

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "proc/parallel.h"
#include "proc/procfs.h"
#include "proc/table.h"

/* With no answer for this long, add workers; and for this long, give up. */
static constexpr msec_t STALL = 20;
static constexpr msec_t PATIENCE = SECOND;

enum { PIDS_PER_WORKER = 32, CPUS_MAX = 8, WORKERS_MAX = 512 };

/* A worker that was left behind may wake later, so its last user frees it. */
struct batch {
	pthread_mutex_t lock;
	pthread_cond_t finished;
	question *ask;
	const pid_t *pids;
	struct answer *answers; /* null once the caller has left */
	size_t count, taken, done;
	int users;
};

/* Called with the lock held. */
static void
batch_leave(struct batch *batch)
{
	bool last = --batch->users == 0;

	pthread_mutex_unlock(&batch->lock);
	if (last)
		free(batch);
}

/* Called with the lock held. */
static void
batch_work(struct batch *batch)
{
	while (batch->answers != nullptr && batch->taken < batch->count) {
		size_t index = batch->taken++;
		pid_t pid = batch->pids[index];

		pthread_mutex_unlock(&batch->lock);
		struct answer answer = batch->ask(pid);

		pthread_mutex_lock(&batch->lock);
		if (batch->answers == nullptr)
			free(answer.data);
		else
			batch->answers[index] = answer;
		if (++batch->done == batch->count)
			pthread_cond_signal(&batch->finished);
	}
}

static void *
worker_run(void *context)
{
	struct batch *batch = context;

	pthread_mutex_lock(&batch->lock);
	batch_work(batch);
	batch_leave(batch);
	return nullptr;
}

static void
workers_add(struct batch *batch, size_t count)
{
	sigset_t all, old;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	for (; count > 0 && batch->users < WORKERS_MAX &&
	    pthread_create(&thread, nullptr, worker_run, batch) == 0;
	    count--) {
		pthread_detach(thread);
		batch->users++;
	}
	pthread_sigmask(SIG_SETMASK, &old, nullptr);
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
batch_await(struct batch *batch, msec_t patience)
{
	msec_t deadline = clock_after(patience);

	for (size_t seen = batch->done;
	    batch->done < batch->count && !clock_passed(deadline);) {
		msec_t until = clock_after(STALL);
		struct timespec ts = { until / SECOND,
			until % SECOND * 1000000 };

		pthread_cond_timedwait(&batch->finished, &batch->lock, &ts);
		if (batch->done > seen)
			deadline = clock_after(patience);
		else
			workers_add(batch,
			    MIN((size_t)batch->users,
				batch->count - batch->taken));
		seen = batch->done;
	}
}

struct answer *
parallel_ask(const struct pids *pids, question *ask, bool may_block)
{
	struct answer *answers = calloc(pids->count + 1, sizeof(*answers));
	struct batch *batch =
	    answers != nullptr ? malloc(sizeof(*batch)) : nullptr;
	pthread_condattr_t monotonic;

	if (batch == nullptr) {
		free(answers);
		return nullptr;
	}
	for (size_t i = 0; i < pids->count; i++)
		answers[i].error = ETIMEDOUT;
	*batch = (struct batch){ .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
		.ask = ask,
		.pids = pids->at,
		.answers = answers,
		.count = pids->count,
		.users = 1 };
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&batch->finished, &monotonic);

	pthread_mutex_lock(&batch->lock);
	if (pids->count > 0)
		workers_add(batch, workers_wanted(pids->count) - !may_block);
	if (!may_block || batch->users == 1)
		batch_work(batch);
	batch_await(batch, may_block ? PATIENCE : NEVER);
	batch->answers = nullptr;
	batch_leave(batch);
	return answers;
}

void *
parallel_survey(question *ask, bool may_block, size_t size, size_t *count)
{
	struct pids pids = {};
	struct answer *answers = table_list(&pids) == 0 ?
	    parallel_ask(&pids, ask, may_block) :
	    nullptr;
	char *items =
	    answers != nullptr ? calloc(pids.count + 1, size) : nullptr;

	*count = 0;
	for (size_t i = 0; items != nullptr && i < pids.count; i++)
		if (procfs_is_fault(errno = answers[i].error)) {
			free(items);
			items = nullptr;
			*count = 0;
		} else if (answers[i].data != nullptr)
			memcpy(items + size * (*count)++, answers[i].data,
			    size);
	parallel_free(answers, pids.count);
	free(pids.at);
	return items;
}

struct answer
answer_copy(const void *data, size_t size)
{
	void *copy = malloc(size);

	if (copy == nullptr)
		return (struct answer){ .error = errno };
	return (struct answer){ memcpy(copy, data, size), size, 0 };
}

void
parallel_free(struct answer *answers, size_t count)
{
	for (size_t i = 0; answers != nullptr && i < count; i++)
		free(answers[i].data);
	free(answers);
}
