/* pg-status: show jobs and process trees without touching them. */
#include <stdio_ext.h>
#include <stdlib.h>

#include "base/array.h"
#include "document.h"
#include "listing.h"
#include "need.h"
#include "table.h"
#include "wait.h"

/* A tree bears the id and name of the job it lies in, like its siblings. */
static void
trees_label(struct targets *targets)
{
	const struct target *last = nullptr;

	ARRAY_FOREACH(target, targets) {
		struct proc root = *target_head(target);

		if (target->kind != TARGET_TREE)
			continue;
		if (last != nullptr && target_head(last)->ppid == root.ppid)
			target->job = last->job;
		else
			job_around(&root, &target->job);
		last = target;
	}
}

static void
targets_print(struct targets *targets, const struct options *opt)
{
	struct row *rows = calloc(targets->count + 1, sizeof(*rows));
	struct details details = {};

	need(rows != nullptr && targets_trace(targets) == 0);
	if (opt->json || layout_has(&opt->layout, ARGUMENTS))
		details_read_arguments(&details, targets,
		    opt->json || opt->with_members);
	if (opt->json || layout_has(&opt->layout, LISTENERS))
		details_read_listeners(&details, targets);
	trees_label(targets);
	for (size_t i = 0; i < targets->count; i++) {
		rows[i] = (struct row){ .details = &details,
			.target = &targets->at[i] };
		if (!opt->with_members)
			rows[i].parent =
			    listing_parent(targets, rows[i].target);
	}
	if (opt->json)
		document_print(rows, targets->count);
	else
		table_print(rows, targets->count, opt);
	details_free(&details);
	free(rows);
}

static void
status_show(struct targets *selected, const struct options *opt)
{
	const struct query *query = &opt->query;
	const bool everything = query_is_empty(query);
	struct targets listed = {};
	struct targets *shown = opt->all || everything ? &listed : selected;

	if (opt->all)
		listing_groups(&listed, everything ? nullptr : selected);
	else if (everything)
		need(targets_add_jobs(&listed, true) == 0);
	if (!opt->with_members && query->user_given && query->user != ANY_USER)
		listing_keep_user(shown, query->user);
	targets_print(shown, opt);
	targets_free(&listed);
}

int
main(int argc, char *argv[])
{
	struct selection selection = {};
	struct options opt;

	options_parse(&opt, argc, argv);
	table_require(EXIT_FAILED);
	/* The threads that read for us never print. */
	__fsetlocking(stdout, FSETLOCKING_BYCALLER);
	if (opt.wait != 0)
		wait_select(&selection, &opt.query, opt.wait);
	else if (!query_is_empty(&opt.query))
		search_run(&selection, &opt.query);
	/* A pid file that is not to be trusted selects nothing. */
	if (selection.status == EXIT_REFUSED)
		selection.status = EXIT_NO_MATCH;
	/* With -q, no match is an answer; but after a wait, it is a failure. */
	if (selection.status > (opt.quiet && opt.wait == 0 ? EXIT_NO_MATCH : 0))
		msg_warn("%s", selection.why);
	if (!opt.quiet && selection.status <= EXIT_NO_MATCH)
		status_show(&selection.targets, &opt);
	selection_free(&selection);
	return cli_flush() == -1 ? EXIT_FAILED : selection.status;
}
