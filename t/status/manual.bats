#!/usr/bin/env bats
# The recipes of pg-status.1, run as they are printed, with the real servers.

load ../lib/common

# PostgreSQL will not run as root.
setup() {
	cd "$BATS_TEST_TMPDIR" || return
	PATH=$(printf '%s:' /usr/lib/postgresql/*/bin)$PATH
	as_nobody=()
	[ "$EUID" -ne 0 ] || share_with_others
	export PGHOST=127.0.0.1 PGUSER=postgres
}

database_make() {
	local made=$BATS_FILE_TMPDIR/data
	if [ ! -d "$made" ]; then
		"${as_nobody[@]}" initdb -D data -U postgres -A trust --no-sync --no-locale >/dev/null
		echo "unix_socket_directories = ''" >>data/postgresql.conf
		cp -a data "$made"
	fi
	[ -d data ] || cp -a "$made" data
}

# start_step RECIPE TESTS: runs the recipe as a CI step would be; sets $pid.
start_step() {
	printf '#!/bin/sh -e\n%s\n' "$2" >run-tests
	chmod +x run-tests
	cp "$TOP/t/servers/nginx.conf" .
	recipe "$1" >step
	spawn "${as_nobody[@]}" pg-shell-guard sh -e step >log 2>&1
}

# assert_step_ends STATUS|failure
assert_step_ends() {
	reap "$pid"
	[[ $status == "$1" || ($1 == failure && $status != 0) ]] || fail "the step exited $status: $(<log)"
	assert_clean
}

@test "three servers: the tests reach each, and the step leaves nothing" {
	database_make
	start_step three-servers 'until pg_isready -q; do sleep 0.1; done
		{ psql -XAtc "select 6 * 7"; redis-cli ping; curl -s 127.0.0.1:8080; } >answers'
	assert_step_ends 0
	assert_equal "$(xargs <answers)" '42 PONG nginx'
}

@test "three servers: the step has the status of tests that fail" {
	database_make
	start_step three-servers 'exit 7'
	assert_step_ends 7
}

# The tests would run for longer than bats waits, and exit 0 when stopped.
step_fails_without() {
	database_make
	start_step three-servers 'trap "exit 0" TERM; echo >testing; sleep 300 & wait'
	await test -s testing
	kill -KILL "$(pg-status -J -u all "$1" | jq '.jobs[0].members[0].pid')"
	assert_step_ends failure
}

@test "three servers: the step fails as soon as the database dies" {
	step_fails_without db
}

@test "three servers: the step fails as soon as the cache dies" {
	step_fails_without cache
}

@test "three servers: the step fails as soon as the web server dies" {
	step_fails_without web
}

@test "three servers: the step fails, and runs no tests, if one cannot start" {
	start_step three-servers 'echo >testing'
	assert_step_ends 1
	[ ! -e testing ]
	grep -q '^pg-status: process' log
}

# A standby with no hot_standby listens, and takes no queries until promoted.
@test "the readiness recipe waits until PostgreSQL takes queries, not only listens" {
	database_make
	echo 'hot_standby = off' >>data/postgresql.conf
	touch data/standby.signal
	start_step ready-check 'psql -XAtc "select 6 * 7" >answers'
	await_text 'FATAL:.*(not accepting|starting up)' log
	pg-status -q --port 5432
	[ ! -e answers ]
	"${as_nobody[@]}" pg_ctl -s -D data promote
	assert_step_ends 0
	assert_equal "$(<answers)" 42
}

@test "two steps at once each get a port of their own from port 0" {
	start_step port-zero 'curl -s "$1/step" >/dev/null; echo "$1" >>urls
		until [ "$(wc -l <urls)" = 2 ]; do sleep 0.01; done'
	"${as_nobody[@]}" pg-shell-guard sh -e step
	assert_step_ends 0
	assert_equal "$(sort -u urls | grep -cE '^http://127.0.0.1:[0-9]{4,5}$')" 2
}

@test "every key that the JSON has is in the manual" {
	start_job web 'pg-adopt -l 3000 member hold'
	sed -n '/^\.Ss JSON/,/^\.Sh/p' "$TOP/man/pg-status.1" | grep '^\.' >section
	mapfile -t keys < <(pg-status -J | jq -r '.. | objects | keys[]' | sort -u)
	((${#keys[@]} > 20))
	for key in "${keys[@]}"; do
		grep -qw "$key" section || fail "the manual lacks $key"
	done
}
