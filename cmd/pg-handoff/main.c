/* pg-handoff: replace a running server, or roll back. */
#include "base/sig.h"
#include "client.h"
#include "resident.h"

int
main(int argc, char *argv[])
{
	static struct options opt;

	options_parse(&opt, argc, argv);
	if (opt.verb != VERB_NONE)
		return client_run(&opt);
	sig_exit_like(resident_run(&opt));
}
