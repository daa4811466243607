#include <stdarg.h>

#include "base/text.h"
#include "select/selection.h"

void
selection_fail(struct selection *selection, int status, const char *format, ...)
{
	char why[sizeof(selection->why)];
	va_list args;

	va_start(args, format);
	vsnprintf(why, sizeof(why), format, args);
	va_end(args);
	if (status < selection->status)
		return;
	if (status > selection->status)
		selection->why[0] = '\0';
	text_append(selection->why, sizeof(selection->why), "%s%s",
	    selection->why[0] != '\0' ? "; " : "", why);
	selection->status = status;
}

bool
selection_is_unexplained(const struct selection *selection)
{
	return selection->targets.count == 0 && selection->status == 0;
}

void
selection_free(struct selection *selection)
{
	targets_free(&selection->targets);
	targets_free(&selection->jobs);
	tree_free(&selection->found);
}
