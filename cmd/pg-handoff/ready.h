/* The trial of a generation: when it is ready, in each mode of --ready. */
#pragma once

#include "members.h"
#include "ready-http.h"
#include "spawn.h"

struct mode;

/* What --ready says. */
struct readiness {
	const struct mode *mode;
	int fd;		    /* of fd:, or 0 */
	msec_t delay;	    /* of delay:, or 0 */
	const char *script; /* of exec: */
	struct url url;	    /* of http: */
};

/* Reads the option's argument.  Returns true if it is valid. */
bool readiness_parse(struct readiness *, const char *text);
bool readiness_is_auto(const struct readiness *);

/* The caller sets the first group, and then calls trial_begin(). */
struct trial {
	const struct readiness *readiness;
	struct spawner *spawner;
	const struct release *release;
	struct generation *generation; /* null: there is no trial */
	bool must_notify;	       /* as the incumbent did */
	msec_t patience;	       /* after this long, we look seldom */

	bool alone;    /* no other process accepts on its shared sockets */
	bool may_trap; /* the connections of an exec: probe can be steered */
	msec_t began, next;
	msec_t prune_at; /* when to look for lanes that it has closed */
	struct entrances entrances;

	/* For auto. */
	struct inodes accepting; /* the sockets that it was seen to accept on */
	int knock;
	ino_t knocked; /* the lane that the knock is on */
	struct errand *look;
	msec_t look_at;
	int blind_looks; /* in a row */

	/* For exec: and http:. */
	msec_t probe_at; /* 0 until the first has failed */
	struct generation *probe;
	struct http http;
	size_t turn;		 /* the entrance that is being asked */
	struct entrances passed; /* in this round */

	char seen[400]; /* the last reason why it was not ready */
};

void trial_begin(struct trial *);

/* Looks, if that is due.  Returns true if the generation is ready. */
bool trial_step(struct trial *);
void trial_wait(const struct trial *, struct waits *);

/* Ends the trial, if there is one.  What was last seen stays. */
void trial_end(struct trial *);
