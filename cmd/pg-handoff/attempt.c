#include <sys/param.h>

#include <bsd/string.h>
#include <stdio.h>

#include "attempt.h"
#include "base/msg.h"
#include "base/text.h"

static constexpr msec_t BACKOFF_FIRST = 100;
static constexpr msec_t BACKOFF_MOST = 10 * SECOND;
/* For a cooperative server that was told to commit, to exit. */
static constexpr msec_t EXIT_TIME = 10 * SECOND;
/* How long a failed swap waits for its successor to end, if users need not. */
static constexpr msec_t BRIEF_TIME = SECOND;

static struct lanes *
lanes_of(const struct swap *swap)
{
	return &swap->spawner.service->lanes;
}

void
swap_enter(struct swap *swap, enum phase phase, msec_t limit)
{
	swap->phase = phase;
	swap->moved = true;
	swap->deadline = clock_after(limit);
}

msec_t
swap_stop_limit(const struct swap *swap)
{
	const msec_t grace = swap->spawner.launch->grace;

	return grace == NEVER ? NEVER : stop_longest(grace) + 3 * STOP_PATIENCE;
}

void
swap_close(struct swap *swap)
{
	struct generation *generation;

	trial_end(&swap->trial);
	TAILQ_FOREACH(generation, &swap->spawner.generations, link)
		generation_stop(generation, 0);
	swap->incumbent = swap->successor = nullptr;
	swap_enter(swap, PHASE_CLOSING, NEVER);
}

void
swap_give_up(struct swap *swap)
{
	if (!swap->policy->respawn) {
		swap_close(swap);
		return;
	}
	swap->backoff =
	    MIN(MAX(2 * swap->backoff, BACKOFF_FIRST), BACKOFF_MOST);
	swap_enter(swap, PHASE_BACKOFF, swap->backoff);
}

/*
 * On lanes, users are safe as soon as they are steered back.  On a shared
 * socket they are safe only when the successor is gone, so it gets little time.
 * Where only one may write, it must be gone too, but gets all of its time.
 */
static msec_t
rejection_limit(struct swap *swap, struct generation *rejected)
{
	if (swap->policy->exclusive || swap->spawner.launch->cooperative ||
	    swap->incumbent == nullptr)
		return swap_stop_limit(swap);
	if (!service_has_shared(swap->spawner.service))
		return BRIEF_TIME;
	rejected->grace = MIN(rejected->grace, STOP_REACTION);
	return STOP_REACTION + STOP_PATIENCE;
}

void
attempt_fail(struct swap *swap, const char *format, ...)
{
	struct generation *rejected = swap->successor;
	msec_t limit = 0;
	va_list args;

	va_start(args, format);
	if (format != nullptr)
		vsnprintf(swap->attempt.trouble, REASON_SIZE, format, args);
	va_end(args);
	trial_end(&swap->trial);
	lanes_serve(lanes_of(swap),
	    swap->incumbent != nullptr ? swap->incumbent->number : 0);
	if (swap->incumbent != nullptr)
		drain_free(&swap->incumbent->drain);
	if (rejected != nullptr) {
		generation_stop(rejected,
		    format != nullptr || generation_is_alive(rejected) ?
			0 :
			REPORT_TIME);
		limit = rejection_limit(swap, rejected);
	}
	swap_enter(swap, PHASE_ROLLING_BACK, limit);
}

/* A dead incumbent's leftovers may take their time, but not keep its lanes. */
static void
incumbent_replace(struct swap *swap)
{
	char end[REASON_SIZE];

	if (swap->incumbent != nullptr &&
	    releases_may_revert(&swap->releases)) {
		generation_describe_end(swap->incumbent, end, sizeof(end));
		releases_revert(&swap->releases, end, swap->policy->probation);
	}
	if (swap->incumbent != nullptr && !swap->spawner.launch->cooperative)
		lanes_release(lanes_of(swap), swap->incumbent->number);
	generation_drop(&swap->incumbent, 0);
	attempt_begin(swap, PURPOSE_FALLBACK, &swap->releases.good);
}

void
attempt_conclude(struct swap *swap)
{
	struct attempt *attempt = &swap->attempt;

	if (attempt->purpose == PURPOSE_SWAP)
		strlcpy(attempt->reason, attempt->trouble, REASON_SIZE);
	else if (attempt->purpose == PURPOSE_FALLBACK)
		text_append(attempt->reason, REASON_SIZE, "; then %s",
		    attempt->trouble);
	if (swap->incumbent != nullptr &&
	    generation_is_alive(swap->incumbent)) {
		msg_log("rolled back to generation %u: %s",
		    swap->incumbent->number, attempt->reason);
		swap->outcome = OUTCOME_ROLLED_BACK;
		swap_enter(swap, PHASE_SERVING, NEVER);
	} else if (attempt->purpose == PURPOSE_SWAP && attempt->had_incumbent) {
		msg_log("%s; starting the previous program again",
		    attempt->reason);
		incumbent_replace(swap);
	} else {
		msg_log("%s%s", attempt->trouble,
		    swap->policy->respawn ? "; will try again" : "");
		swap->outcome = OUTCOME_FAILED;
		swap_give_up(swap);
	}
}

/* All that is open just after users have left is the incumbent's, or older. */
static void
incumbent_note(struct swap *swap)
{
	struct generation *incumbent = swap->incumbent, *older;

	if (incumbent == nullptr)
		return;
	drain_note(&incumbent->drain, lanes_of(swap), incumbent->number);
	TAILQ_FOREACH(older, &swap->spawner.generations, link)
		if (older != incumbent)
			drain_exclude(&incumbent->drain, &older->drain);
}

int
attempt_steer(struct swap *swap)
{
	if (lanes_serve(lanes_of(swap), swap->successor->number) == -1) {
		attempt_fail(swap, "cannot steer users to generation %u: %m",
		    swap->successor->number);
		return -1;
	}
	incumbent_note(swap);
	return 0;
}

void
attempt_accept(struct swap *swap, struct generation *generation)
{
	trial_end(&swap->trial);
	generation->ready = true;
	generation->binder.open_until =
	    clock_after(swap->policy->ready_timeout);
}

static void
releases_update(struct swap *swap)
{
	const struct attempt *attempt = &swap->attempt;

	if (attempt->purpose == PURPOSE_SWAP)
		releases_swap(&swap->releases, &attempt->release,
		    swap->policy->probation);
	else
		swap->releases.good = attempt->release;
	swap->releases.good.generation = swap->successor->number;
	if (attempt->purpose == PURPOSE_SWAP && attempt->file[0] != '\0')
		strlcpy(swap->file, attempt->file, sizeof(swap->file));
}

static void
incumbent_retire(struct swap *swap)
{
	const struct launch *launch = swap->spawner.launch;
	struct generation *old = swap->incumbent;

	if (old == nullptr)
		return;
	if (launch->cooperative)
		channel_ask(&old->channel, "commit", WORD_NONE);
	/* Until it is signalled, it goes on taking users from a shared socket.
	 */
	drain_begin(&old->drain, swap->policy->drain, launch->grace,
	    service_has_shared(swap->spawner.service));
	generation_drop(&swap->incumbent, launch->cooperative ? EXIT_TIME : 0);
}

void
attempt_commit(struct swap *swap)
{
	struct generation *next = swap->successor;
	char replaced[48] = "";

	if (!generation_is_alive(next)) {
		attempt_fail(swap, nullptr);
		return;
	}
	if (next->command.state == 'T') {
		attempt_fail(swap, "generation %u is suspended", next->number);
		return;
	}
	if (swap->incumbent != nullptr)
		snprintf(replaced, sizeof(replaced), "; draining generation %u",
		    swap->incumbent->number);
	lanes_commit(lanes_of(swap), next->number, next->ready);
	releases_update(swap);
	incumbent_retire(swap);
	swap->incumbent = next;
	swap->successor = nullptr;
	msg_log("generation %u (pid %d) is serving%s", next->number,
	    next->command.pid, replaced);
	if (!swap->spawner.launch->cooperative &&
	    !swap->spawner.service->binds_itself && generation_is_wrapper(next))
		msg_log(
		    "generation %u is a shell that has not used exec; the drain signal may miss the server",
		    next->number);
	swap->outcome = swap->attempt.purpose == PURPOSE_FALLBACK ?
	    OUTCOME_ROLLED_BACK :
	    OUTCOME_COMMITTED;
	swap_enter(swap, PHASE_SERVING, NEVER);
}

void
attempt_try(struct swap *swap, struct generation *generation,
    const struct release *release)
{
	trial_end(&swap->trial);
	swap->trial = (struct trial){ .readiness = &swap->policy->readiness,
		.spawner = &swap->spawner,
		.release = release,
		.generation = generation,
		.must_notify =
		    generation == swap->successor && swap->attempt.must_notify,
		.patience = generation == swap->successor ?
		    swap->policy->ready_timeout :
		    0 };
	trial_begin(&swap->trial);
}

void
attempt_spawn(struct swap *swap)
{
	struct generation *next = swap->successor =
	    spawn_generation(&swap->spawner, &swap->attempt.release);

	if (next == nullptr)
		attempt_fail(swap, "cannot start a generation: %m");
	else if (lanes_try(lanes_of(swap), next->number) == -1)
		attempt_fail(swap, "cannot steer probes to generation %u: %m",
		    next->number);
	else if (swap->spawner.launch->cooperative) {
		channel_ask(&next->channel, nullptr, WORD_HELLO);
		swap_enter(swap, PHASE_HELLO, swap->policy->ready_timeout);
	} else {
		attempt_try(swap, next, &swap->attempt.release);
		swap_enter(swap, PHASE_STARTING, swap->policy->ready_timeout);
	}
}

/* Users wait meanwhile, so the incumbent gets only a moment to answer. */
void
attempt_vacate(struct swap *swap)
{
	if (swap->incumbent != nullptr && swap->policy->exclusive) {
		lanes_hold_back(lanes_of(swap));
		incumbent_note(swap);
		drain_begin(&swap->incumbent->drain, 0,
		    swap->spawner.launch->grace, true);
	}
	generation_drop(&swap->incumbent, 0);
	swap_enter(swap, PHASE_VACATING, swap_stop_limit(swap));
}

static bool
release_choose(struct swap *swap, const struct release *again,
    char why[REASON_SIZE])
{
	struct attempt *attempt = &swap->attempt;
	const char *directory;

	if (again != nullptr) {
		attempt->release = *again;
		return release_check(again, why) == 0;
	}
	return (directory = workdir_choose(&swap->workdir, why)) != nullptr &&
	    release_resolve(&attempt->release, directory,
		attempt->file[0] != '\0' ? attempt->file : swap->file,
		swap->spawner.launch->command + 1, why) == 0;
}

/* The release is looked up before the incumbent is touched. */
void
attempt_begin(struct swap *swap, enum purpose purpose,
    const struct release *again)
{
	struct attempt *attempt = &swap->attempt;
	char why[REASON_SIZE];

	trial_end(&swap->trial);
	attempt->purpose = purpose;
	attempt->paused = false;
	attempt->trouble[0] = '\0';
	attempt->had_incumbent = swap->incumbent != nullptr;
	attempt->must_notify = swap->incumbent != nullptr &&
	    swap->incumbent->notify.ready && again == nullptr;
	if (purpose != PURPOSE_SWAP)
		attempt->file[0] = '\0';
	if (!release_choose(swap, again, why))
		attempt_fail(swap, "%s", why);
	else if (swap->policy->exclusive)
		attempt_vacate(swap);
	else
		attempt_spawn(swap);
}
