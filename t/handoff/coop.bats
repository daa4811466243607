#!/usr/bin/env bats
# The cooperative swap: never two writers.

load ../lib/common
load ../lib/handoff

faulty="exec $TOP/t/servers/faulty.sh"

counts_through_swaps() {
	next_runs "exec $1"
	start_handoff -l 8080 --cooperative --lock count sh next
	start_load 8080
	for _ in 1 2 3; do
		for failure in 'hello dies' 'ready dies' 'ready closes'; do
			next_runs "$faulty $failure"
			run -3 ask --swap
			more_load
		done
		next_runs "exec $1"
		ask --swap
		more_load
	done
	assert_no_request_lost
	assert_counted
	assert_equal "$(query generation)" 13
}

# bats test_tags=core
@test "a counter in C never skips or repeats, through swaps and failed swaps" {
	counts_through_swaps counter
}

@test "nor does a counter in shell" {
	counts_through_swaps "$TOP/t/servers/counter.sh"
}

# with INCUMBENT SUCCESSOR STATUS TEXT: one swap, each side with its fault.
with() {
	echo "# $*"
	rm -f said
	next_runs "[ \$PG_GENERATION = 1 ] && $faulty $1; [ \$PG_GENERATION = 2 ] && $faulty $2; $faulty"
	start_handoff -l 8080 --cooperative --ready-timeout 2s -g 2s sh next
	run "-$3" ask --swap
	assert_output --partial "$4"
	said=$(grep -v faults said | xargs)
	await drained
	assert_equal "$(pg-status -H | wc -l)" 1
	[ ! -e overlap ]
	kill "$handoff"
	reap "$handoff"
}

@test "the words come in order, and may arrive a byte at a time" {
	with 'sealed stutters' 'ready stutters' 0 committed
	await_text commit said
	assert_equal "$(grep -v faults said | xargs)" '1 begin 1 drain 1 seal 2 begin 1 commit'
}

@test "a successor that dies, hangs or hangs up is gone before the incumbent resumes" {
	with '' 'hello dies' 3 'generation 2 exited with status 9; generation 1'
	assert_equal "$said" '1 begin'
	with '' 'hello hangs' 3 'did not say hello in time'
	with '' 'ready dies' 3 'generation 2 exited with status 9; generation 1'
	with '' 'ready closes' 3 'having closed PG_CONTROL_FD; generation 1'
	with '' 'ready babbles' 3 'did not say ready in time; generation 1'
	assert_equal "$said" '1 begin 1 drain 1 seal 2 begin 1 resume'
}

@test "an incumbent that dies or hangs up is gone before the successor begins" {
	for fault in {drained,sealed}\ {dies,closes}; do
		with "$fault" '' 0 'committed: generation 2'
	done
}

@test "an incumbent that stops reading, or does not resume, is replaced by its own program" {
	with 'drained hangs' '' 3 'did not say drained in time, and generation 1 did not resume; generation 3'
	with 'sealed hangs' '' 3 'did not say sealed in time, and generation 1 did not resume; generation 3'
	with 'resumed dies' 'ready dies' 3 'did not resume; generation 3'
}

@test "a line that straddles a timeout is not mistaken for the next" {
	with 'sealed stutters 0.37' '' 3 'did not say sealed in time; generation 1'
	assert_equal "$said" '1 begin 1 drain 1 seal 1 resume'
}

@test "a first generation that never says hello is a failure, and not a wait for ever" {
	assert_error 125 'did not say hello' pg-handoff -l 8080 --cooperative --ready-timeout 100ms sleep 300
	assert_clean
}

@test "a server that is ready before its guard has caught up is not turned away" {
	mkdir slow
	cp "$BUILD/bin/pg-handoff" slow
	# The keeper's second write to its record is the one with the command's pid.
	cat >slow/pg-shell-guard <<-EOF
		#!/bin/sh
		exec strace -DDD -f -b execve -qq -o /dev/null -e inject=pwrite64:delay_enter=300ms:when=2 $BUILD/bin/pg-shell-guard "\$@"
	EOF
	chmod +x slow/pg-shell-guard
	PATH=$PWD/slow:$PATH start_handoff -l 8080 --cooperative counter
	serves 8080 1
}
