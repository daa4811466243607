#!/usr/bin/env bats
# The 10s clocks of pg-handoff, in a file of their own so that others run meanwhile.

load ../lib/common
load ../lib/handoff

@test "silence for 10s fails a phase, alive prolongs it, and a frozen pg-handoff is given up on" {
	local -A asker
	for fault in hangs babbles frozen; do
		spawn pg-handoff -S "$fault" -l "unix:$fault.sock" --cooperative --ready-timeout 11s sh -c \
			"[ \$PG_GENERATION = 1 ] || set -- hello $fault; exec $TOP/t/servers/faulty.sh \$@" 2>"$fault.log"
		await_text 'is serving' "$fault.log"
		[ $fault != frozen ] || freeze "$pid"
		frozen=$pid
		spawn pg-handoff -S "$fault" --swap 2>"$fault.err"
		asker[$fault]=$pid
	done
	for fault in hangs babbles frozen; do
		reap "${asker[$fault]}"
		assert_equal "$status" 3
	done
	await_text 'did not say hello, nor alive, for 10s' hangs.err
	await_text 'did not say hello in time' babbles.err
	await_text 'does not answer' frozen.err
	kill -CONT "$frozen"
	run -0 pg-handoff -S frozen --query
	assert_output --regexp '^serving: generation 1 '
}
