#include <pthread.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "errand.h"

struct errand {
	void (*work)(void *);
	atomic_int users; /* the last to leave frees it */
	atomic_bool done;
	alignas(max_align_t) char data[];
};

static void
errand_run(struct errand *errand)
{
	errand->work(errand->data);
	errand->done = true;
	kill(getpid(), SIGCHLD);
}

static void *
thread_run(void *context)
{
	struct errand *errand = context;

	errand_run(errand);
	errand_drop(&errand);
	return nullptr;
}

/* With no thread to be had, blocking is better than not looking at all. */
struct errand *
errand_start(void (*work)(void *), const void *data, size_t size)
{
	struct errand *errand = calloc(1, sizeof(*errand) + size);
	pthread_t thread;

	if (errand == nullptr)
		return nullptr;
	memcpy(errand->data, data, size);
	errand->work = work;
	errand->users = 2;
	if (pthread_create(&thread, nullptr, thread_run, errand) == 0)
		pthread_detach(thread);
	else {
		errand->users = 1;
		errand_run(errand);
	}
	return errand;
}

const void *
errand_result(struct errand *errand)
{
	return errand->done ? errand->data : nullptr;
}

void
errand_drop(struct errand **errand)
{
	if (*errand != nullptr && --(*errand)->users == 0)
		free(*errand);
	*errand = nullptr;
}
