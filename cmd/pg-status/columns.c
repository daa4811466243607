/* The table's columns, and the choice of them with --output. */
#include <libsmartcols/libsmartcols.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "status.h"

const struct column_info column_infos[COLUMNS] = {
	[COLUMN_ID] = { "ID", 0 },
	[COLUMN_NAME] = { "NAME", 0 },
	[COLUMN_STATE] = { "STATE", 0 },
	[COLUMN_PID] = { "PID", SCOLS_FL_RIGHT },
	[COLUMN_OWNER] = { "OWNER", SCOLS_FL_RIGHT },
	[COLUMN_PROCS] = { "PROCS", SCOLS_FL_RIGHT },
	[COLUMN_MEM] = { "MEM", SCOLS_FL_RIGHT },
	[COLUMN_AGE] = { "AGE", SCOLS_FL_RIGHT },
	[COLUMN_LISTEN] = { "LISTEN", 0 },
	[COLUMN_COMMAND] = { "COMMAND", SCOLS_FL_TREE | SCOLS_FL_TRUNC },
	[COLUMN_USER] = { "USER", 0 },
	[COLUMN_PPID] = { "PPID", SCOLS_FL_RIGHT },
	[COLUMN_PGID] = { "PGID", SCOLS_FL_RIGHT },
	[COLUMN_SID] = { "SID", SCOLS_FL_RIGHT },
};

void
columns_default(struct columns *columns)
{
	for (columns->count = 0; columns->count <= COLUMN_COMMAND;
	     columns->count++)
		columns->at[columns->count] = (enum column)columns->count;
}

bool
columns_have(const struct columns *columns, enum column column)
{
	for (size_t i = 0; i < columns->count; i++)
		if (columns->at[i] == column)
			return true;
	return false;
}

static enum column
column_find(const char *name, size_t length)
{
	char expected[160] = "some of ";

	for (enum column column = 0; column < COLUMNS; column++) {
		const char *known = column_infos[column].name;

		if (strlen(known) == length &&
		    strncasecmp(name, known, length) == 0)
			return column;
		text_append(expected, sizeof(expected), "%s%s",
		    column > 0 ? "," : "", known);
	}
	cli_reject(expected);
}

void
columns_parse(struct columns *columns, const char *list)
{
	static const char gaps[] = ", \t\r\n";
	const bool adding = list[0] == '+';

	if (!adding && !columns->chosen)
		columns->count = 0;
	columns->chosen = true;
	list += adding;
	do {
		list += strspn(list, gaps);

		size_t length = strcspn(list, gaps);
		enum column column = column_find(list, length);

		if (!columns_have(columns, column))
			columns->at[columns->count++] = column;
		list += length;
		/* The command is the one that stretches, so it stays last. */
		if (adding && columns->count > 1 &&
		    columns->at[columns->count - 2] == COLUMN_COMMAND) {
			columns->at[columns->count - 2] =
			    columns->at[columns->count - 1];
			columns->at[columns->count - 1] = COLUMN_COMMAND;
		}
	} while (list[strspn(list, gaps)] != '\0');
}
