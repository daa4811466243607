#!/usr/bin/env bats
# A server that binds for itself, on a stock kernel, under Yama, as an ordinary user.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

start_as_plain() {
	share_with_others
	spawn setpriv --reuid plain --regid plain --init-groups \
		pg-handoff -S "$BATS_TEST_TMPDIR/ctl" --settle 0 "$@" 2>>log
	handoff=$pid
	await_state serving
}

@test "an ordinary user swaps a server under wrappers, and keeps a bad release from users" {
	next_runs 'setsid -w reply bind 8080 $PG_GENERATION; exit'
	start_as_plain --ready http:/up sh next
	load_on 8080 -c 1 -p 20000
	swap 0 committed
	serves 8080 2
	next_is 'sock = listening()' 'sock.accept()' 'sys.exit(1)'
	next_runs 'exec ./odd'
	swap 3 'exited with status 1'
	assert_no_request_lost
	assert_answered_by '1 2'
	assert_stops
}

@test "an ordinary user's exec: probe reaches a successor that was orphaned by its wrapper" {
	start_as_plain --ready 'exec:client get 8080 >heard' \
		sh -c '(reply bind 8080 $PG_GENERATION &); exec sleep 300'
	swap 0 committed
	assert_equal "$(<heard)" 2
	assert_stops
}

@test "an ordinary user swaps a UDP server" {
	start_as_plain sh -c 'exec reply bind udp:8080 $PG_GENERATION'
	swap 0 committed
	serves udp:8080 2
	assert_stops
}
