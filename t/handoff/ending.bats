#!/usr/bin/env bats
# When the server ends, and when pg-handoff gets a signal.

load ../lib/common
load ../lib/handoff

# bats test_tags=core
@test "pg-handoff exits with the server's status, and removes its Unix path" {
	run -7 pg-handoff -l unix:sock sh -c 'exit 7'
	[ ! -e sock ]
}

# bats test_tags=core
@test "pg-handoff exits 123 when the server goes into the background" {
	run -123 pg-handoff -l 8080 sh -c 'member daemon >/dev/null'
	assert_output --partial 'must stay in the foreground'
}

@test "pg-handoff dies by the signal that killed the server" {
	start_handoff -l 8080 sh -c "$good"
	kill -KILL "$(query pid)"
	reap "$handoff"
	assert_equal "$status" 137
}

# bats test_tags=core
@test "--respawn tries until the server starts, and a connection waits meanwhile" {
	next_runs "$good"
	start_handoff -l 8080 --respawn sh next
	next_runs '[ $PG_GENERATION -ge 4 ] && '"$good"
	kill_server
	serves 8080 4
}

@test "a dead server is not reported as serving while its job is being stopped" {
	start_handoff -l 8080 -g 1h sh -c "(trap '' TERM; exec member hold >out) & $good"
	await test -s out
	server=$(query pid)
	kill -KILL "$server"
	await_gone "$server"
	assert_equal "$(query pid)" null
}

@test "--pidfile names pg-handoff, keeps a second one out, and goes at the end" {
	start_handoff -l 8080 --pidfile pid sh -c "$good"
	assert_equal "$(<pid)" "$handoff"
	assert_error 125 'held by a running pg-handoff' pg-handoff -l 8081 --pidfile pid true
	pg-destroy -q --pidfile pid
	[[ ! -e pid && ! -e ctl ]]
}

@test "USR1 to pg-handoff reaches the server" {
	start_handoff -l 8080 --ready fd:4 sh -c 'exec spy signals TERM >&4'
	kill -USR1 "$handoff"
	await_text USR1 signals
}

@test "HUPs during a swap merge into one more" {
	mkfifo gate
	start_handoff -l 8080 --settle 0 sh -c "[ \$PG_GENERATION != 2 ] || read -r _ <gate; $good"
	kill -HUP "$handoff"
	await_state starting
	for _ in 1 2 3; do
		kill -HUP "$handoff"
		in_phase starting
	done
	echo >gate
	await_text 'generation 3 .* is serving' log
	await drained
	assert_idle "$handoff"
	assert_equal "$(query generation)" 3
}

# bats test_tags=core
@test "TERM during a swap tells the client, and drains both generations" {
	start_handoff -l unix:sock --settle 1h sh -c "$good"
	spawn pg-handoff -S ctl --swap 2>err
	await_state settling
	kill "$handoff"
	reap "$pid"
	assert_equal "$status" 3
	await_text 'told to stop' err
	wait "$handoff"
	assert_clean
	[[ ! -e sock && ! -e ctl ]]
}

# bats test_tags=core
@test "KILL to pg-handoff leaves no generation, and the next start works" {
	start_handoff -l unix:sock --settle 1h sh -c "member daemon >/dev/null; $good"
	kill -HUP "$handoff"
	await_state settling
	kill -KILL "$handoff"
	await_clean
	start_handoff -l unix:sock sh -c "$good"
	serves unix:sock 1
}
