/* The table, drawn by libsmartcols. */
#include <sys/param.h>

#include <libsmartcols/libsmartcols.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "status.h"

/* Lines nest no deeper, or a chain would print the square of its length. */
enum { DEPTH_MAX = 24 };

/* The room that the command should have on a terminal. */
enum { COMMAND_WIDTH = 24 };

struct node {
	struct libscols_line *line, *parent;
	int depth;
};

struct drawing {
	struct libscols_table *table;
	const struct columns *columns;
	size_t widths[COLUMNS];
	bool used[COLUMNS];
};

static int
line_add(struct drawing *drawing, const struct row *row,
    const struct node *above, struct node *node)
{
	*node = (struct node){ 0 };
	if (above != NULL && above->line != NULL)
		*node = above->depth < DEPTH_MAX ?
		    (struct node){ NULL, above->line, above->depth + 1 } :
		    *above;
	if ((node->line = scols_table_new_line(drawing->table, node->parent)) ==
	    NULL)
		return -1;
	for (size_t i = 0; i < drawing->columns->count; i++) {
		enum column column = drawing->columns->at[i];
		char *text = cell_make(row, column);

		if (text == NULL ||
		    scols_line_refer_data(node->line, i, text) != 0)
			return -1;
		drawing->widths[column] =
		    MAX(drawing->widths[column], strlen(text));
		drawing->used[column] |=
		    text[0] != '\0' && strcmp(text, "-") != 0;
	}
	return 0;
}

struct placed {
	pid_t pid;
	struct node node;
};

static int
placed_compare(const void *a, const void *b)
{
	return ((const struct placed *)a)->pid -
	    ((const struct placed *)b)->pid;
}

static struct node *
node_find(const struct placed *placed, size_t count, pid_t pid)
{
	const struct placed key = { .pid = pid };
	struct placed *found =
	    bsearch(&key, placed, count, sizeof(key), placed_compare);

	return found != NULL ? &found->node : NULL;
}

static int
members_add(struct drawing *drawing, struct row row, const struct node *top)
{
	const struct tree *members = &row.target->members;
	struct placed *placed = calloc(members->count + 1, sizeof(*placed));
	int result = 0;

	if (placed == NULL)
		return -1;
	for (size_t i = 0; i < members->count; i++)
		placed[i].pid = members->at[i].proc.pid;
	qsort(placed, members->count, sizeof(*placed), placed_compare);
	for (size_t i = 0; result == 0 && i < members->count; i++) {
		const struct proc *proc = &members->at[i].proc;
		const struct node *above =
		    node_find(placed, members->count, proc->ppid);

		row.member = &members->at[i];
		result = line_add(drawing, &row,
		    above != NULL && above->line != NULL ? above : top,
		    node_find(placed, members->count, proc->pid));
	}
	free(placed);
	return result;
}

static int
targets_add(struct drawing *drawing, const struct targets *targets,
    const struct details *details, bool with_members)
{
	struct node *nodes = calloc(targets->count + 1, sizeof(*nodes));
	ssize_t *parents = listing_parents(targets);
	int result = nodes != NULL && parents != NULL ? 0 : -1;

	for (size_t i = 0; result == 0 && i < targets->count; i++) {
		const struct row row = { &targets->at[i], NULL, details,
			summary_make(&targets->at[i]) };

		result = line_add(drawing, &row,
		    parents[i] != -1 ? &nodes[parents[i]] : NULL, &nodes[i]);
		if (result == 0 && with_members)
			result = members_add(drawing, row, &nodes[i]);
	}
	free(nodes);
	free(parents);
	return result;
}

static size_t
column_hide(const struct drawing *drawing, enum column column)
{
	struct libscols_column *drawn =
	    scols_table_get_column(drawing->table, column);

	if (scols_column_is_hidden(drawn))
		return 0;
	scols_column_set_flags(drawn, SCOLS_FL_HIDDEN);
	return drawing->widths[column] + 1;
}

/* A terminal loses the empty columns, and then the least needed. */
static void
columns_fit(const struct drawing *drawing)
{
	static const enum column spare[] = { COLUMN_OWNER, COLUMN_AGE,
		COLUMN_MEM, COLUMN_ID };
	size_t width = MIN(drawing->widths[COLUMN_COMMAND], COMMAND_WIDTH);

	for (enum column column = 0; column < COLUMN_COMMAND; column++) {
		width += drawing->widths[column] + 1;
		if (!drawing->used[column])
			width -= column_hide(drawing, column);
	}
	for (size_t i = 0; i < LENGTH(spare) &&
	     width > scols_table_get_termwidth(drawing->table);
	     i++)
		width -= column_hide(drawing, spare[i]);
}

int
table_print(const struct targets *targets, const struct details *details,
    const struct options *opt)
{
	setlocale(LC_CTYPE, "");

	struct drawing drawing = { .table = scols_new_table(),
		.columns = &opt->columns };
	const bool terminal = isatty(STDOUT_FILENO);
	int result = drawing.table != NULL ? 0 : -1;

	for (size_t i = 0; result == 0 && i < opt->columns.count; i++) {
		const struct column_info *info =
		    &column_infos[opt->columns.at[i]];

		drawing.widths[opt->columns.at[i]] = strlen(info->name);
		if (scols_table_new_column(drawing.table, info->name, 0,
			info->flags) == NULL)
			result = -1;
	}
	if (result == 0)
		result = targets_add(&drawing, targets, details,
		    !query_is_empty(&opt->query));
	if (result == 0 && targets->count > 0) {
		scols_table_enable_noheadings(drawing.table, opt->no_headings);
		scols_table_enable_ascii(drawing.table, !terminal);
		scols_table_enable_nowrap(drawing.table, terminal);
		if (terminal && !opt->columns.chosen)
			columns_fit(&drawing);
		result = scols_print_table(drawing.table) == 0 ? 0 : -1;
	} else if (result == 0 && terminal && query_is_empty(&opt->query))
		puts("No jobs.  pg-status -a lists every process group.");
	scols_unref_table(drawing.table);
	return result;
}
