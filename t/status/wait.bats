#!/usr/bin/env bats
# --wait.

load ../lib/common
load status

# bats test_tags=core
@test "--wait waits for this server, and not for a stale one" {
	start_job stale 'pg-adopt -l udp:3000 member hold'
	mkfifo gate
	spawn pg-shell-guard -c 'read -r _ <gate; exec pg-adopt -l 3000 member hold' >out
	server=$pid
	assert_error 1 'gave up waiting' pg-status --wait 50ms "$server" --port 3000
	spawn pg-status -q --wait 1h "$server" --port 3000
	echo >gate
	wait "$pid"
}

@test "--wait waits for a job, and a socket, that do not exist yet" {
	spawn pg-status -q --wait 1h later --socket sock >said 2>&1
	waiter=$pid
	await_waiting "$waiter"
	start_job later 'pg-adopt -l unix:sock member hold'
	wait "$waiter"
	[ ! -s said ]
}

@test "-q --wait says in one line what it still waited for at its deadline" {
	start_job web 'member hold'
	assert_error 1 'listens on port 3000; gave up waiting' pg-status -q --wait 50ms web --port 3000
}

# ends_with_job OPERAND TEXT
ends_with_job() {
	spawn pg-status -q --wait 1h "$1" --port 3000 2>err
	await_waiting "$pid"
	kill "$guard"
	reap "$pid"
	assert_equal "$status" 1
	assert_equal "$(<err)" "pg-status: $2 has ended before the selectors matched"
}

@test "-q --wait gives up at once, and says so, when a named job ends" {
	start_job web 'member hold'
	ends_with_job web "the job 'web'"
}

@test "-q --wait gives up at once, and says so, when a process ends" {
	start_job web 'member hold'
	ends_with_job "$guard" "process $guard"
}

@test "--wait does not wait for a pid or an id that is not there" {
	assert_error 1 'is not running' pg-status -q --wait 1h 4194000
	assert_error 1 'no job has the id' pg-status -q --wait 1h abcdef012345
}
