#!/usr/bin/env bats
# --exclusive and --lock: never two generations at once.

load ../lib/common
load ../lib/handoff

alone='exec 9>lock; flock -n 9 || echo >overlap'

start_alone() {
	release one "$alone; exec reply poll one"
	start_handoff -l 8080 --exclusive --settle 0 current/server
	start_load 8080
}

# bats test_tags=core
@test "--exclusive never runs two generations, and connections queue between them" {
	start_alone
	release two "$alone; exec reply poll two"
	ask --swap
	serves 8080 two
	assert_no_request_lost
	[ ! -e overlap ]
}

# bats test_tags=core
@test "--exclusive starts the previous release again when the successor fails" {
	start_alone
	release bad "$alone; exit 9"
	assert_error 3 'rolled back: generation 2 exited with status 9; generation 3' ask --swap
	serves 8080 one
	assert_no_request_lost
	[ ! -e overlap ]
}

@test "--exclusive keeps the incumbent when the successor's program is missing" {
	start_alone
	release two
	rm current/server
	assert_error 3 'cannot run' ask --swap
	assert_equal "$(query generation)" 1
}

@test "--lock holds the successor back while another process has the file" {
	start_handoff -l 8080 --exclusive --lock lock --settle 0 sh -c "$good"
	exec {held}>lock
	flock "$held"
	spawn pg-handoff -S ctl --swap {held}>&-
	await_state locking
	assert_jobs ''
	exec {held}>&-
	wait "$pid"
	serves 8080 2
}

@test "a relative --lock follows the directory that is deployed" {
	release one
	in_current start_handoff -l 8080 --exclusive --lock lock --settle 0 ./server
	release two
	exec {held}>releases/two/lock
	flock "$held"
	spawn pg-handoff -S ctl --swap {held}>&-
	await_state locking
	exec {held}>&-
	wait "$pid"
}

@test "with both guard processes killed, even a daemon is gone before the next generation" {
	start_handoff -l 8080 --exclusive --respawn sh -c "member daemon >daemon\$PG_GENERATION; $good"
	daemon=$(await_line daemon1)
	keeper=$(parent_of "$(query pid)")
	guard=$(parent_of "$keeper")
	kill -STOP "$guard" "$keeper"
	kill -KILL "$guard" "$keeper"
	await test -s daemon2
	assert_gone "$daemon"
}
