#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/cli.h"
#include "select/names.h"

static int
names_list(struct names *names)
{
	struct jobs live = { 0 };
	int result = jobs_list(&live);

	names->listed = true;
	if (result == 0)
		result =
		    (names->abandoned ? targets_add_abandoned :
					targets_add_jobs)(&names->jobs, &live);
	free(live.at);
	return result;
}

int
names_select(struct names *names, const char *name, struct selection *selection)
{
	const size_t before = selection->targets.count;
	const char *unread = NULL;
	bool others = false;

	if (!names->listed && names_list(names) == -1)
		return -1;
	ARRAY_FOREACH(target, &names->jobs) {
		const struct job *job = &target->job;
		const bool ours =
		    names->user == ANY_USER || job->user == names->user;

		if (ours && !job->known)
			unread = job->record.id;
		if (name != NULL && strcasecmp(name, job->record.id) != 0 &&
		    strcmp(name, job->record.name) != 0)
			continue;
		others |= !ours;
		if (ours && ARRAY_PUSH(&selection->targets, *target) == -1)
			return -1;
		/* The first copy has the members; targets_merge() drops others.
		 */
		if (ours)
			target->members = (struct tree){ 0 };
	}
	if (name == NULL || selection->targets.count > before)
		selection->found += name != NULL;
	else if (unread != NULL && !record_id_valid(name))
		selection_fail(selection, EXIT_FAILED,
		    "cannot tell if job %s is named '%s'; try as its user, or give an id",
		    unread, name);
	else {
		selection->hopeless |= record_id_valid(name);
		selection_fail(selection, EXIT_NO_MATCH, "no %sjob %s '%s'%s",
		    names->abandoned ? "abandoned " : "",
		    record_id_valid(name) ? "has the id" : "is named", name,
		    others ?
			" among yours; add --user all" :
			"; pg-status lists the jobs, or give a pid or --port");
	}
	return 0;
}
