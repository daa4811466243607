#!/usr/bin/env bats
# What release 0.1.0 has started goes on working with today's programs.

load ../lib/common
load ../lib/handoff

release=d68dde9c127eb8513a73fb6fc2bc0520d16526db
old=$BATS_FILE_TMPDIR/build/bin

setup_file() {
	git -C "$TOP" cat-file -e "$release^{commit}" 2>/dev/null || return 0
	git -C "$TOP" archive "$release" Makefile cmd common | tar -x -C "$BATS_FILE_TMPDIR"
	env -u BUILD -u CC make -s -C "$BATS_FILE_TMPDIR" CFLAGS=-O0
}

# Installs the release in bin, and starts the programs from there.
setup() {
	[ -d "$old" ] || skip "the release is built from git history, and there is none"
	cd "$BATS_TEST_TMPDIR" || return
	cp -r "$old" bin
	PATH=$PWD/bin:$PATH
	assert_equal "$(pg-status --version)" 'pg-status (pg-tools) 0.1.0'
}

# Replaces the files, as a package manager does.
upgrade() {
	cp --remove-destination "$BUILD"/bin/* bin
}

# The process runs the program that is installed now.
assert_upgraded() {
	cmp "/proc/$1/exe" "$BUILD/bin/pg-shell-guard"
}

start_server() {
	echo 'exec reply poll $PG_GENERATION' >next
	start_handoff -l 8080 --settle 0 "$@" sh next
	await serves 8080 1
}

@test "pg-status shows an old job as the old pg-status did" {
	start_job web 'member daemon; exec sleep 300' -s INT -g 7s
	await pgrep -x sleep -P "$keeper"
	before=$(pg-status -J web)
	upgrade
	run -0 pg-status -J web
	facts='.jobs[] | [.id, .name, .state, .kind, (.members | map(.pid) | sort)]'
	assert_equal "$(jq -c "$facts" <<<"$output")" "$(jq -c "$facts" <<<"$before")"
	assert_json ".jobs[0] | .name == \"web\" and any(.members[]; .pid == $member)"
}

@test "pg-destroy stops an old job through its guard, with the job's own signal" {
	start_job web 'trap "touch clean; exit" USR1; member daemon; sleep 300 & wait' -s USR1 --report report
	upgrade
	run -0 pg-destroy web
	assert_output --partial 'scope job'
	assert_gone "$member"
	await_clean
	[ -e clean ]
	assert_json '.reason == "destroy"' report
}

@test "an old guard obeys the signal and the grace period that pg-destroy names" {
	start_job web 'trap "touch heard" USR1; echo $$; while :; do sleep 1 & wait; done' -g 1h
	upgrade
	spawn pg-destroy -s USR1 -g 1h web >first
	await test -e heard
	assert_alive "$member"
	run -0 pg-destroy -s USR1 -g 10ms web
	assert_gone "$member"
}

@test "pg-destroy finds what an old job left when both of its guard's processes were killed" {
	start_job web 'member daemon; exec sleep 300'
	upgrade
	kill -STOP "$guard" "$keeper"
	kill -KILL "$guard" "$keeper"
	await_gone "$guard" "$keeper"
	assert_alive "$member"
	run -0 pg-destroy --abandoned
	assert_gone "$member"
}

@test "an old job stops a new one that was started inside it" {
	start_job outer 'echo $$; until [ -e go ]; do sleep 0.01; done
		pg-shell-guard -n inner -c "member daemon >inner; sleep 300"'
	upgrade
	touch go
	inner=$(await_line inner)
	assert_upgraded "$(pgrep -n '^pg:')"
	kill -KILL "$guard"
	await_gone "$inner"
	await_clean
}

@test "a new job stops an old one inside it, with the old one's own signal" {
	upgrade
	echo 'trap "touch clean; exit" USR1; member daemon; sleep 300 & wait' >inner
	start_job outer "exec $old/pg-shell-guard -n inner -s USR1 sh inner"
	run -0 pg-destroy outer
	await_clean
	[ -e clean ]
}

@test "an old pg-handoff answers the new --query" {
	start_server
	upgrade
	run -0 ask --query -J
	assert_json ".state == \"serving\" and .generation == 1 and .supervisor == $handoff"
}

@test "an old pg-handoff swaps to a generation under the new guard, and on, losing no request" {
	start_server
	first=$(query pid)
	upgrade
	start_load 8080
	for generation in 2 3; do
		run -0 ask --swap -J
		assert_json ".outcome == \"committed\" and .generation == $generation"
		await drained
		assert_upgraded "$(parent_of "$(query pid)")"
		serves 8080 "$generation"
	done
	assert_gone "$first"
	assert_no_request_lost
}

@test "an old pg-handoff rolls back a bad successor under the new guard" {
	start_server
	upgrade
	next_runs 'member daemon >stray; exit 7'
	run -3 ask --swap
	assert_output --partial 7
	assert_gone "$(<stray)"
	serves 8080 1
}

@test "an old pg-handoff runs its exec: probe under the new guard" {
	touch ready.1
	start_server --ready 'exec:touch tried.$PG_GENERATION; test -e ready.$PG_GENERATION'
	upgrade
	spawn pg-handoff -S ctl --swap >answer
	await test -e tried.2
	assert_alive "$pid"
	touch ready.2
	wait "$pid"
	assert_equal "$(query generation)" 2
}

@test "killing an old pg-handoff ends a generation under the new guard" {
	start_server
	upgrade
	ask --swap
	assert_upgraded "$(parent_of "$(query pid)")"
	kill -KILL "$handoff"
	await_clean
}

@test "pg-destroy --port stops an old pg-handoff with its server" {
	start_server
	upgrade
	run -0 pg-destroy --port 8080
	await_clean
}

@test "an old client swaps a new pg-handoff" {
	upgrade
	start_server
	run -0 "$old/pg-handoff" -S ctl --swap -J
	assert_json '.outcome == "committed" and .generation == 2'
	await serves 8080 2
}
