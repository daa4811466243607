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

@test "a counter in shell never skips or repeats, through swaps and failed swaps" {
	counts_through_swaps "$TOP/t/servers/counter.sh"
}

# swaps_with INCUMBENT SUCCESSOR STATUS TEXT: one swap, each side with its fault.
swaps_with() {
	next_runs "[ \$PG_GENERATION = 1 ] && $faulty $1; [ \$PG_GENERATION = 2 ] && $faulty $2; $faulty"
	start_handoff -l 8080 --cooperative --ready-timeout 2s -g 2s sh next
	run "-$3" ask --swap
	assert_output --partial "$4"
	await drained
	assert_equal "$(pg-status -H | wc -l)" 1
	[ ! -e overlap ]
}

assert_said() {
	assert_equal "$(grep -v faults said | xargs)" "$1"
}

@test "the cooperative words come in order, and may arrive a byte at a time" {
	swaps_with 'sealed stutters' 'ready stutters' 0 committed
	assert_said '1 begin 1 drain 1 seal 2 begin 1 commit'
}

@test "a successor that dies before hello never disturbs the incumbent" {
	swaps_with '' 'hello dies' 3 'generation 2 exited with status 9; generation 1'
	assert_said '1 begin'
}

@test "a successor that never says hello is rolled back" {
	swaps_with '' 'hello hangs' 3 'did not say hello in time'
}

@test "a successor that dies after begin is gone before the incumbent resumes" {
	swaps_with '' 'ready dies' 3 'generation 2 exited with status 9; generation 1'
}

@test "a successor that closes its channel is gone before the incumbent resumes" {
	swaps_with '' 'ready closes' 3 'having closed PG_CONTROL_FD; generation 1'
}

@test "a successor that says only alive is gone before the incumbent resumes" {
	swaps_with '' 'ready babbles' 3 'did not say ready in time; generation 1'
	assert_said '1 begin 1 drain 1 seal 2 begin 1 resume'
}

@test "an incumbent that dies while it drains is gone before the successor begins" {
	swaps_with 'drained dies' '' 0 'committed: generation 2'
}

@test "an incumbent that closes its channel while it drains is gone before the successor begins" {
	swaps_with 'drained closes' '' 0 'committed: generation 2'
}

@test "an incumbent that dies while it seals is gone before the successor begins" {
	swaps_with 'sealed dies' '' 0 'committed: generation 2'
}

@test "an incumbent that closes its channel while it seals is gone before the successor begins" {
	swaps_with 'sealed closes' '' 0 'committed: generation 2'
}

@test "an incumbent that hangs while it drains is replaced by its own program" {
	swaps_with 'drained hangs' '' 3 'did not say drained in time, and generation 1 did not resume; generation 3'
}

@test "an incumbent that hangs while it seals is replaced by its own program" {
	swaps_with 'sealed hangs' '' 3 'did not say sealed in time, and generation 1 did not resume; generation 3'
}

@test "an incumbent that dies while it resumes is replaced by its own program" {
	swaps_with 'resumed dies' 'ready dies' 3 'did not resume; generation 3'
}

@test "a line that straddles a timeout is not mistaken for the next" {
	swaps_with 'sealed stutters 0.37' '' 3 'did not say sealed in time; generation 1'
	assert_said '1 begin 1 drain 1 seal 1 resume'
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
