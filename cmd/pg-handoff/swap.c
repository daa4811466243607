#include <sys/wait.h>

#include <bsd/string.h>
#include <stdio.h>

#include "base/array.h"
#include "base/msg.h"
#include "swap.h"

void
swap_init(struct swap *swap, const struct options *opt, struct service *service)
{
	char **command = opt->launch.command, why[REASON_SIZE];

	swap->policy = &opt->policy;
	swap->status = W_EXITCODE(EXIT_WRAPPER, 0);
	service->lanes.shared = opt->launch.cooperative;
	strlcpy(swap->file, command[0], sizeof(swap->file));
	spawner_init(&swap->spawner, &opt->launch, service);
	workdir_find(&swap->workdir, opt->policy.directory);
	const int status = release_resolve(&swap->releases.good,
	    swap->workdir.names[0], swap->file, command + 1, why);

	if (status != 0)
		msg_die(status, "%s", why);
}

bool
swap_is_idle(const struct swap *swap)
{
	return swap->phase == PHASE_BACKOFF ||
	    (swap->phase == PHASE_SERVING && !swap->incumbent->died);
}

/* A stranger in a group would upset the places by which we steer. */
static bool
lanes_are_fit(struct swap *swap, char why[REASON_SIZE])
{
	struct service *service = swap->spawner.service;
	const struct generation *incumbent = swap->incumbent;
	char text[ADDRESS_SIZE];

	if (incumbent != nullptr) {
		binder_prune(&incumbent->binder, &service->lanes, true);
		lanes_step(&service->lanes,
		    generations_are_settled(&swap->spawner.generations));
	}
	ARRAY_FOREACH(port, &service->lanes)
		if (port_has_intruder(port)) {
			snprintf(why, REASON_SIZE,
			    "another socket listens on %s too; pg-status --port %d shows whose",
			    address_format(&port->address, text),
			    address_port(&port->address));
			return false;
		}
	if (incumbent != nullptr && service->lanes.count == 0 &&
	    incumbent->binder.hint[0] != '\0' && !swap->policy->exclusive) {
		snprintf(why, REASON_SIZE, "generation %u has no port: %s",
		    incumbent->number, incumbent->binder.hint);
		return false;
	}
	return true;
}

bool
swap_forward(struct swap *swap, const char *file, char why[REASON_SIZE])
{
	if (workdir_choose(&swap->workdir, why) == nullptr ||
	    !lanes_are_fit(swap, why))
		return false;
	strlcpy(swap->attempt.file, file ?: "", sizeof(swap->attempt.file));
	attempt_begin(swap, PURPOSE_SWAP, nullptr);
	return true;
}

bool
swap_back(struct swap *swap, char why[REASON_SIZE])
{
	if (swap->releases.previous.generation == 0) {
		snprintf(why, REASON_SIZE,
		    "there is no previous release: no other directory or program has served");
		return false;
	}
	if (!lanes_are_fit(swap, why))
		return false;
	swap->attempt.file[0] = '\0';
	attempt_begin(swap, PURPOSE_SWAP, &swap->releases.previous);
	return true;
}

void
swap_stop(struct swap *swap, bool at_once)
{
	struct generation *each;

	TAILQ_FOREACH(each, &swap->spawner.generations, link)
		if (at_once)
			drain_free(&each->drain);
		else if (swap->phase < PHASE_CLOSING) {
			drain_note(&each->drain, &swap->spawner.service->lanes,
			    each->number);
			drain_begin(&each->drain, 0,
			    swap->spawner.launch->grace, false);
		}
	if (swap->phase >= PHASE_CLOSING)
		return;
	msg_log("stopping");
	swap->status = 0;
	swap->last = swap->incumbent ?: swap->successor;
	swap->outcome = OUTCOME_FAILED;
	strlcpy(swap->attempt.reason, "pg-handoff was told to stop",
	    REASON_SIZE);
	swap_close(swap);
}
