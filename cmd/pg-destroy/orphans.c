#include <errno.h>
#include <unistd.h>

#include "base/array.h"
#include "orphans.h"

/* For this long after its last member ends, an id is trusted to be ours. */
#define TRUST ((msec_t)500)

struct ids {
	struct pidset groups, sessions;
};

struct search {
	struct tree *tree;
	struct pidset members;
	struct ids ours, shared;
	ticks_t since; /* when the ids were last known to be ours */
};

static int
ids_add(struct ids *ids, pid_t group, pid_t session)
{
	if (pidset_add(&ids->groups, group) == -1)
		return -1;
	return pidset_add(&ids->sessions, session);
}

static int
ids_claim(struct search *search)
{
	ARRAY_FOREACH(m, search->tree)
		if (ids_add(&search->ours,
			m->proc.pgid == m->own_group ? m->own_group : 0,
			m->proc.sid == m->own_session ? m->own_session : 0) ==
		    -1)
			return -1;
	return 0;
}

/* A leader that is younger than our claim has been given the id afresh. */
static bool
id_is_ours(const struct search *search, const struct pidset *ours, pid_t id)
{
	struct proc leader;

	if (!pidset_has(ours, id))
		return false;
	return pidset_has(&search->members, id) ||
	    proc_read(id, &leader) == -1 || leader.state == PROC_UNKNOWN ||
	    leader.start <= search->since;
}

static int
orphan_visit(pid_t pid, void *context)
{
	struct search *search = context;
	struct proc proc;

	if (pidset_has(&search->members, pid))
		return 0;

	const pid_t group = getpgid(pid);

	if (group == -1)
		return errno == ESRCH ? 0 : -1;

	const pid_t session = getsid(pid);

	if (!id_is_ours(search, &search->ours.groups, group) &&
	    !id_is_ours(search, &search->ours.sessions, session))
		return ids_add(&search->shared, group, session);
	if (proc_read(pid, &proc) == -1 || proc.pgid != group)
		return 0;
	if (pidset_add(&search->members, pid) == -1)
		return -1;
	return tree_add(search->tree, &proc);
}

static int
orphans_add(struct search *search)
{
	struct tree *tree = search->tree;
	msec_t began = clock_now();

	if (tree_index(tree, &search->members) == -1 ||
	    pidset_add(&search->members, getpid()) == -1 ||
	    table_each(orphan_visit, search) == -1)
		return -1;
	ARRAY_FOREACH(m, tree) {
		m->own_group =
		    pidset_has(&search->shared.groups, m->proc.pgid) ?
		    0 :
		    m->proc.pgid;
		m->own_session =
		    pidset_has(&search->shared.sessions, m->proc.sid) ?
		    0 :
		    m->proc.sid;
	}
	tree->traced = began;
	return 0;
}

static int
search_end(struct search *search, int result)
{
	pidset_free(&search->members);
	pidset_free(&search->ours.groups);
	pidset_free(&search->ours.sessions);
	pidset_free(&search->shared.groups);
	pidset_free(&search->shared.sessions);
	return result;
}

int
orphans_trace(struct tree *tree)
{
	msec_t gap = clock_now() - tree->traced;
	struct search search = { .tree = tree,
		.since = proc_now() - gap * sysconf(_SC_CLK_TCK) / SECOND };

	if (gap > TRUST)
		tree_prune(tree);
	if (ids_claim(&search) == -1 || tree_trace(tree) == -1)
		return search_end(&search, -1);
	return search_end(&search, orphans_add(&search));
}
