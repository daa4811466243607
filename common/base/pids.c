#include <stdlib.h>

#include "base/array.h"
#include "base/pids.h"

enum { PAGE_PIDS = (PID_LAST + 1) / LENGTH((struct pidset){}.pages) };

bool
pids_has(const struct pids *pids, pid_t pid)
{
	ARRAY_FOREACH(each, pids)
		if (*each == pid)
			return true;
	return false;
}

/* An id of 0 stands for any in an outer namespace, so no set holds it. */
int
pidset_add(struct pidset *set, pid_t pid)
{
	if (pid <= 0 || pid > PID_LAST)
		return 0;

	uint8_t **page = &set->pages[pid / PAGE_PIDS];

	if (*page == nullptr && (*page = calloc(PAGE_PIDS / 8, 1)) == nullptr)
		return -1;
	(*page)[pid % PAGE_PIDS / 8] |= (uint8_t)(1U << pid % 8);
	return 0;
}

bool
pidset_has(const struct pidset *set, pid_t pid)
{
	if (pid <= 0 || pid > PID_LAST)
		return false;

	const uint8_t *page = set->pages[pid / PAGE_PIDS];

	return page != nullptr &&
	    (page[pid % PAGE_PIDS / 8] >> pid % 8 & 1) != 0;
}

void
pidset_free(struct pidset *set)
{
	for (size_t i = 0; i < LENGTH(set->pages); i++)
		free(set->pages[i]);
	*set = (struct pidset){};
}
