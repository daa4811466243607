# What the tests of pg-handoff share.

# A server that answers with the number of its generation.
good='exec reply poll $PG_GENERATION'

# Starts pg-handoff with the control socket ctl, and waits until it serves.
# Sets $handoff; its log is in the file log.
start_handoff() {
	spawn pg-handoff -S "$BATS_TEST_TMPDIR/ctl" "$@" 2>>"$BATS_TEST_TMPDIR/log"
	handoff=$pid
	await_state serving
}

# The same, on an inherited socket with this address, which generations share.
start_sharing() {
	spawn pg-adopt -l "$1" pg-handoff -S "$BATS_TEST_TMPDIR/ctl" "${@:2}" 2>>"$BATS_TEST_TMPDIR/log"
	handoff=$pid
	await_state serving
}

ask() {
	pg-handoff -S "$BATS_TEST_TMPDIR/ctl" "$@"
}

query() {
	ask --query -J 2>/dev/null | jq -r ".$1"
}

in_phase() {
	[[ $(ask --query 2>/dev/null) == "$1":* ]]
}

await_state() {
	await in_phase "$1" || fail "the log: $(<"$BATS_TEST_TMPDIR/log")"
}

drained() {
	[[ $(ask --query) != *draining ]]
}

# The next generation of "sh next" runs this script.
next_runs() {
	echo "$1" >next.new
	mv next.new next
}

# release NAME [SCRIPT]: makes releases/NAME/server, and points "current" there.
# By default the server answers with NAME and the name of its directory.
release() {
	mkdir -p "releases/$1"
	printf '#!/bin/sh\n%s\n' "${2:-exec reply poll \"$1 \$(basename \$(pwd -P))\"}" >"releases/$1/server"
	chmod +x "releases/$1/server"
	ln -sfn "releases/$1" current
}

# Runs a command as a shell does after "cd current", with the link in $PWD.
in_current() {
	cd current && "$@" && cd "$BATS_TEST_TMPDIR" || return
}

kill_server() {
	local server
	server=$(query pid)
	kill -KILL "$server"
	await_gone "$server"
}

start_load() {
	spawn client run "$1" bodies >load.out 2>&1
	loader=$pid
	await test -s bodies
}

more_load() {
	local before
	before=$(stat -c %s bodies)
	await sh -c '[ "$(stat -c %s bodies)" -gt "$1" ]' - "$before"
}

assert_no_request_lost() {
	more_load
	kill "$loader"
	wait "$loader" || fail "$(cat load.out log)"
}

# The counter has given each number once, and left none out.
assert_counted() {
	sort -n bodies | awk '$1 != NR { print "expected " NR ", got " $1; exit 1 }'
}

assert_jobs() {
	assert_equal "$(pg-status -H -o name | xargs)" "$1"
}
