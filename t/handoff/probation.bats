#!/usr/bin/env bats
# A bad release costs no outage.

load ../lib/common
load ../lib/handoff

# Release one has served, and release two has just been swapped in.
start_on_two() {
	release one
	start_handoff -C current --settle 0 "$@"
	release two
	ask --swap
	await drained
}

# bats test_tags=core,vm
@test "a release that crashes on probation is replaced by the previous one, and no request is refused" {
	start_on_two -l 8080 ./server
	assert_equal "$(query reverted)" null
	kill_server
	serves 8080 'one one'
	await_state serving
	run -0 ask --query -J
	assert_json ".directory == \"$PWD/releases/one\" and (.reverted | test(\"generation 2 was killed by KILL\"))"
	run -0 ask --query
	assert_output --partial 'killed by KILL'
}

@test "probation also covers a server that binds its own port" {
	release one 'exec reply bind 8080 one'
	start_handoff -C current --settle 0 ./server
	release two 'exec reply bind 8080 two'
	ask --swap
	await drained
	kill_server
	serves 8080 one
}

@test "a release that crashes on probation while the previous one still drains is replaced" {
	release one "trap '' TERM; exec reply bind 8080 one"
	start_handoff -C current --settle 0 -g 1h ./server
	release two 'exec reply bind 8080 two'
	ask --swap
	kill_server
	serves 8080 one
	await_state serving
	serves 8080 one
}

@test "a release that crashes on probation is replaced before its stubborn leftovers are gone" {
	release one
	start_handoff -C current -l 8080 --settle 0 -g 1h ./server
	release two "(trap '' TERM; exec member hold >leftover) & exec reply poll two"
	ask --swap
	leftover=$(await_line releases/two/leftover)
	kill_server
	serves 8080 'one one'
	assert_alive "$leftover"
}

@test "a release that was deployed in place and crashes on probation is restarted once" {
	start_handoff -l 8080 --settle 0 sh -c "$good"
	ask --swap
	kill_server
	serves 8080 3
	await_state serving
	assert_regex "$(query reverted)" 'was restarted'
	kill_server
	reap "$handoff"
	assert_equal "$status" 137
}

@test "a release that exits 0 on probation, unasked, is replaced too" {
	start_on_two -l 8080 ./server
	kill "$(query pid)"
	await serves 8080 'one one'
}

@test "with --respawn, a release that crashes on probation is not started again" {
	start_on_two -l 8080 --respawn ./server
	kill_server
	serves 8080 'one one'
	await_state serving
	kill_server
	serves 8080 'one one'
}

@test "under --exclusive, a release that crashes on probation is replaced" {
	start_on_two -l 8080 --exclusive ./server
	kill_server
	serves 8080 'one one'
}

@test "after its probation, a release that crashes ends pg-handoff" {
	start_on_two -l 8080 --probation 1ms ./server
	kill_server
	reap "$handoff"
	assert_equal "$status" 137
}

@test "after its probation, --respawn restarts the new release" {
	start_on_two -l 8080 --probation 1ms --respawn ./server
	kill_server
	serves 8080 'two two'
}

@test "the next swap that commits clears the notice of a reverted release" {
	start_on_two -l 8080 ./server
	kill_server
	serves 8080 'one one'
	await_state serving
	release three
	ask --swap
	assert_equal "$(query reverted)" null
}

@test "when the previous release has been deleted, --respawn restarts the one on probation" {
	start_on_two -l 8080 --respawn ./server
	rm -r releases/one
	kill_server
	serves 8080 'two two'
}

# bats test_tags=core
@test "after a swap that was rolled back, --respawn runs the last good release" {
	release one
	start_handoff -C current -l 8080 --respawn ./server
	release bad 'echo >>tried; exit 1'
	run -3 ask --swap
	kill_server
	serves 8080 'one one'
	assert_equal "$(wc -l <releases/bad/tried)" 1
}

@test "--respawn runs the last good release when the link is in an argument" {
	release one 'exec reply poll one'
	start_handoff -l 8080 --respawn sh current/server
	release bad 'exit 1'
	run -3 ask --swap
	kill_server
	serves 8080 one
}

# bats test_tags=core
@test "--rollback swaps to the previous release, wherever the link points now" {
	start_on_two -l 8080 ./server
	start_load 8080
	run -0 ask --rollback -J
	assert_json ".outcome == \"committed\" and .generation == 3 and .directory == \"$PWD/releases/one\""
	serves 8080 'one one'
	assert_no_request_lost
}

@test "--rollback resolves a link in an argument as it stood" {
	release one 'exec reply poll one'
	start_handoff -l 8080 --settle 0 sh "$PWD/current/server"
	release two 'exec reply poll two'
	ask --swap
	ask --rollback
	serves 8080 one
}

@test "--swap after --rollback follows the link again" {
	start_on_two -l 8080 ./server
	ask --rollback
	ask --swap
	serves 8080 'two two'
}

@test "--rollback is refused when there has been no swap" {
	start_handoff -l 8080 sh -c "$good"
	assert_error 4 'no previous release' ask --rollback
}

@test "--rollback to a release that no longer starts leaves the present one serving" {
	start_on_two -l 8080 ./server
	release one 'exit 9'
	assert_error 3 'exited with status 9' ask --rollback
	serves 8080 'two two'
}

@test "--rollback never goes back to a release that failed its probation" {
	start_on_two -l 8080 ./server
	kill_server
	serves 8080 'one one'
	await_state serving
	assert_error 4 'no previous release' ask --rollback
}

# hung_successor_holds_nothing ADDRESS: it would take an hour to drain.
hung_successor_holds_nothing() {
	next_runs "$good"
	start_handoff -l "$1" --settle 0 --ready-timeout 1s -g 1h sh next
	next_runs "trap '' TERM; exec member hold >hung"
	assert_error 3 'not ready after 1s' timeout 20 pg-handoff -S ctl --swap
	next_runs "$good"
	ask --swap
	await serves "$1" 3
}

@test "a hung successor on a port holds up neither the answer nor the next swap" {
	hung_successor_holds_nothing 8080
}

@test "a hung successor on a shared socket holds up neither the answer nor the next swap" {
	hung_successor_holds_nothing unix:sock
}

@test "a rejected successor that wakes up late takes no user from a shared socket" {
	mkfifo gate
	next_runs "$good"
	start_handoff -l unix:sock --ready-timeout 1s -g 1h sh next
	next_runs "trap '' TERM; echo \$\$ >hung; read -r _ <gate; exec reply poll rejected"
	run -3 ask --swap
	assert_gone "$(<hung)"
}

@test "a release that was deployed twice and crashes is replaced by the one before it" {
	start_on_two -l 8080 ./server
	ask --swap
	await drained
	kill_server
	serves 8080 'one one'
}

@test "two releases that crash on probation in turn are replaced by the last that outlasted it" {
	start_on_two -l 8080 ./server
	release three
	ask --swap
	await drained
	kill_server
	serves 8080 'two two'
	await_state serving
	kill_server
	serves 8080 'one one'
}

@test "a release that crashes on probation during the next swap is replaced at once" {
	start_on_two -l 8080 --ready-timeout 1h ./server
	release three 'exec sleep 300'
	spawn pg-handoff -S ctl --swap 2>err
	await_state starting
	kill_server
	serves 8080 'one one'
	await_text 'rolled back: generation 2 ended during the swap' err
}
