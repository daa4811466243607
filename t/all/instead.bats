#!/usr/bin/env bats
# The table in pg-tools.7 that replaces timeout, tini, wait-on and kill-port.

load ../lib/common

# Prints what the table has in place of this command.
instead() {
	recipe instead | awk -F '  +' -v theirs="$1" '$1 == theirs { print $2 }' | grep .
}

# Runs a script under a wrapper and under its replacement.  Both must end with
# this status, and print this.
both_give() {
	local wrapper
	for wrapper in "$1" "$(instead "$1")"; do
		# shellcheck disable=SC2086
		spawn $wrapper sh -c "$2" >out 2>/dev/null
		reap "$pid"
		assert_equal "$wrapper: $status $(<out)" "$wrapper: $3"
	done
}

# Signals a wrapper, and then its replacement.  A spy below each must get TERM.
both_pass_term() {
	local wrapper
	for wrapper in "$1" "$(instead "$1")"; do
		rm -f signals out
		spawn sh -c "$2" sh "$wrapper" >out 2>/dev/null
		assert_alive "$(await_line out)"
		kill "$pid"
		await_text TERM signals
		await_gone "$(<out)"
	done
}

@test "every row of the table has a test" {
	while read -r theirs; do
		grep -qF "'$theirs'" "$BATS_TEST_FILENAME" || fail "no test has: $theirs"
	done < <(recipe instead | awk -F '  +' '{ print $1 }')
}

@test "the guard replaces timeout" {
	both_give 'timeout 1' 'exec sleep 300' '124 '
}

@test "the guard replaces timeout -s" {
	both_give 'timeout -s INT 1' 'trap "echo INT; exit" INT; while :; do sleep 0.05; done' '124 INT'
}

@test "the guard replaces timeout -k" {
	# shellcheck disable=SC2046
	run -124 $(instead 'timeout -k 1 1') sh -c 'trap "" TERM; exec sleep 300'
	assert_clean
}

@test "the guard replaces timeout --preserve-status" {
	both_give 'timeout --preserve-status 1' 'trap "exit 7" TERM; while :; do sleep 0.05; done' '7 '
}

@test "the guard replaces timeout --foreground: the command can read the terminal" {
	# shellcheck disable=SC2046
	term_run $(instead 'timeout --foreground 1' | sed 's/1$/60/') sh -c 'echo ask; read -r word; echo "got $word"'
	term_await '^ask'
	term_type hello
	term_await '^got hello'
}

@test "the guard replaces tini" {
	both_pass_term 'tini -s --' 'exec $1 spy signals TERM'
}

@test "the guard replaces tini -g: the command's children get the signal" {
	both_pass_term 'tini -s -g --' 'exec $1 sh -c "spy signals TERM; :"'
}

@test "the guard replaces tini -p: the command gets TERM when the parent dies" {
	both_pass_term 'tini -s -p SIGTERM --' '$1 spy signals TERM; :'
}

waits_for() {
	# shellcheck disable=SC2046
	spawn $(instead "$1")
	local waiter=$pid
	await in_state "$waiter" S
	spawn pg-adopt -l "$2" sleep 300
	wait "$waiter"
}

@test "pg-status replaces wait-on for a port" {
	waits_for 'wait-on tcp:3000' 3000
}

@test "pg-status replaces wait-on for a Unix socket" {
	waits_for 'wait-on socket:app.sock' unix:app.sock
}

@test "pg-status replaces wait-on -t" {
	# shellcheck disable=SC2046
	assert_error 1 'gave up' $(instead 'wait-on -t 1000 tcp:3000')
}

frees() {
	spawn pg-adopt -l "$2" member hold >out
	assert_alive "$(await_line out)"
	eval "$(instead "$1")"
	assert_gone "$pid"
}

@test "pg-destroy replaces kill-port" {
	frees 'kill-port 3000' 3000
}

@test "pg-destroy replaces kill-port for UDP" {
	frees 'kill-port --method udp 3000' udp:3000
}
