#include <sys/param.h>

#include <libsmartcols/libsmartcols.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wctype.h>

#include "base/array.h"
#include "base/text.h"
#include "fit.h"
#include "need.h"
#include "table.h"

/* Lines nest no deeper, or a chain would print the square of its length. */
enum { DEPTH_MAX = 24, INDENT = 2 };

struct node {
	struct libscols_line *line, *parent;
	size_t depth;
};

struct drawing {
	struct libscols_table *table;
	const struct layout *layout;
	struct extent extents[COLUMNS_MAX];
};

/*
 * Returns a copy that the locale can print.  Left to itself libsmartcols passes
 * U+202E; and told not to escape, it never returns from an invalid character.
 */
static char *
cell_escape(const char *raw)
{
	char *text = malloc(4 * strlen(raw) + 1), *end = text;

	need(text != nullptr);
	while (*raw != '\0') {
		wchar_t code = (unsigned char)*raw;
		const int length =
		    code < 0x80 ? 1 : mbtowc(&code, raw, MB_CUR_MAX);

		if (length > 0 && iswprint((wint_t)code) &&
		    !text_is_control((uint32_t)code)) {
			end = mempcpy(end, raw, (size_t)length);
			raw += length;
		} else
			end += sprintf(end, "\\x%02x", (unsigned char)*raw++);
	}
	*end = '\0';
	return text;
}

static struct node
line_add(struct drawing *drawing, const struct row *row,
    const struct node *above)
{
	struct node node = {};

	if (above != nullptr && above->line != nullptr)
		node = above->depth < DEPTH_MAX ?
		    (struct node){ nullptr, above->line, above->depth + 1 } :
		    *above;
	need((node.line = scols_table_new_line(drawing->table, node.parent)) !=
	    nullptr);
	for (size_t i = 0; i < drawing->layout->count; i++) {
		const struct column *column = drawing->layout->at[i];
		struct extent *extent = &drawing->extents[i];
		const bool blank =
		    row->member != nullptr && (column->flags & TARGETS_ONLY);
		char *text =
		    cell_escape(blank ? "" : value_text(column->get(row)));
		const size_t indent =
		    column->flags & TREE ? INDENT * node.depth : 0;

		extent->width = MAX(extent->width, indent + strlen(text));
		extent->used |= text[0] != '\0' && strcmp(text, "-") != 0;
		need(scols_line_set_data(node.line, i, text) == 0);
		free(text);
	}
	return node;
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

	return found != nullptr ? &found->node : nullptr;
}

static void
members_add(struct drawing *drawing, struct row row, const struct node *top)
{
	const struct tree *members = &row.target->members;
	struct placed *placed = calloc(members->count + 1, sizeof(*placed));

	need(placed != nullptr);
	for (size_t i = 0; i < members->count; i++)
		placed[i].pid = members->at[i].proc.pid;
	qsort(placed, members->count, sizeof(*placed), placed_compare);
	ARRAY_FOREACH(member, members) {
		const struct node *above =
		    node_find(placed, members->count, member->proc.ppid);
		struct node *node =
		    node_find(placed, members->count, member->proc.pid);

		row.member = member;
		need(node != nullptr);
		*node = line_add(drawing, &row,
		    above != nullptr && above->line != nullptr ? above : top);
	}
	free(placed);
}

static void
rows_add(struct drawing *drawing, const struct row *rows, size_t count,
    bool with_members)
{
	struct node *nodes = calloc(count, sizeof(*nodes));

	need(nodes != nullptr);
	for (size_t i = 0; i < count; i++) {
		nodes[i] = line_add(drawing, &rows[i],
		    rows[i].parent != nullptr ?
			&nodes[rows[i].parent - rows[0].target] :
			nullptr);
		if (with_members)
			members_add(drawing, rows[i], &nodes[i]);
	}
	free(nodes);
}

static void
column_add(struct drawing *drawing, size_t index)
{
	const struct column *column = drawing->layout->at[index];
	const int flags = (column->flags & RIGHT ? SCOLS_FL_RIGHT : 0) |
	    (column->flags & TREE ? SCOLS_FL_TREE | SCOLS_FL_TRUNC : 0);

	drawing->extents[index].width = strlen(column->heading);
	need(scols_table_new_column(drawing->table, column->heading, 0,
		 flags) != nullptr);
}

/* Makes a column what fit_columns() has decided. */
static void
column_shrink(const struct drawing *drawing, size_t index)
{
	struct libscols_iter *lines = scols_new_iter(SCOLS_ITER_FORWARD);
	struct libscols_line *line;

	need(lines != nullptr);
	if (drawing->extents[index].dropped)
		scols_column_set_flags(scols_table_get_column(drawing->table,
					   index),
		    SCOLS_FL_HIDDEN);
	while (scols_table_next_line(drawing->table, lines, &line) == 0)
		fit_text((char *)scols_cell_get_data(scols_line_get_cell(line,
			     index)),
		    drawing->extents[index].width);
	scols_free_iter(lines);
}

void
table_print(const struct row *rows, size_t count, const struct options *opt)
{
	const bool terminal = isatty(STDOUT_FILENO);

	if (count == 0 && terminal && query_is_empty(&opt->query) && !opt->all)
		puts("No jobs.  pg-status -a lists every process group.");
	if (count == 0)
		return;
	setlocale(LC_CTYPE, "");

	struct drawing drawing = { .table = scols_new_table(),
		.layout = &opt->layout };

	need(drawing.table != nullptr);
	for (size_t i = 0; i < opt->layout.count; i++)
		column_add(&drawing, i);
	rows_add(&drawing, rows, count, opt->with_members);
	scols_table_enable_noencoding(drawing.table, true);
	scols_table_enable_noheadings(drawing.table, opt->no_headings);
	scols_table_enable_ascii(drawing.table, !terminal);
	scols_table_enable_nowrap(drawing.table, terminal);
	if (terminal)
		fit_columns(&opt->layout, drawing.extents,
		    scols_table_get_termwidth(drawing.table),
		    !opt->layout_given);
	for (size_t i = 0; terminal && i < opt->layout.count; i++)
		column_shrink(&drawing, i);
	need(scols_print_table(drawing.table) == 0);
	scols_unref_table(drawing.table);
}
