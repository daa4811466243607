#!/usr/bin/env bats
# A swap commits, or is rolled back.

load ../lib/common
load ../lib/handoff

# bats test_tags=core
@test "a swap commits, drains the old generation, and logs one line" {
	next_runs "$good"
	start_handoff -l 8080 --settle 0 sh next
	old=$(query pid)
	run -0 ask --swap -J
	new=$(query pid)
	assert_json "del(.program, .directory) == {outcome: \"committed\", reason: null, generation: 2, pid: $new, problems: []}"
	await_gone "$old"
	await drained
	serves 8080 2
	assert_equal "$(<log)" "pg-handoff: generation 1 (pid $old) is serving
pg-handoff: generation 2 (pid $new) is serving; draining generation 1"
	run -0 ask --query -J
	assert_json ".state == \"serving\" and .supervisor == $handoff and .listens == [\"127.0.0.1:8080\"] and .draining == 0"
}

@test "--swap shows its phases on a terminal" {
	start_handoff -l 8080 --settle 50ms sh -c "$good"
	term_run pg-handoff -S ctl --swap
	term_await '^committed'
	assert_equal "$(term_screen | grep -F ... | xargs)" 'starting... settling...'
}

@test "--swap may be suspended and continued" {
	mkfifo gate
	start_handoff -l 8080 --settle 0 sh -c "[ \$PG_GENERATION = 1 ] || read -r _ <gate; $good"
	spawn pg-handoff -S ctl --swap
	await_state starting
	await in_state "$pid" S
	freeze "$pid"
	kill -CONT "$pid"
	await not in_state "$pid" '[TR]'
	echo >gate
	wait "$pid"
}

@test "memory and descriptors are flat over swaps, and traffic does not wake it" {
	start_handoff -l 8080 --settle 0 sh -c "$good"
	for round in 0 1; do
		for _ in {1..40}; do
			ask --swap >/dev/null
		done
		await drained
		await in_state "$handoff" S
		# The lanes of generations that overlapped may stay until the next swap.
		lanes=$(ss -Hlnt 'sport = :8080' | wc -l)
		((lanes >= 1 && lanes < 10))
		fds[round]=$(($(find "/proc/$handoff/fd" | wc -l) - lanes))
		kilobytes[round]=$(awk '/^RssAnon/ { print $2 }' "/proc/$handoff/status")
	done
	assert_equal "${fds[1]}" "${fds[0]}"
	[ -n "${ASAN_OPTIONS:-}" ] || ((kilobytes[1] - kilobytes[0] < 64))
	start_load 8080
	assert_idle "$handoff"
}

# is_rolled_back REASON SCRIPT: under load, the successor that runs this script
# is rolled back, and no process of it is left.
is_rolled_back() {
	next_runs "$good"
	start_handoff -l 8080 --ready-timeout 1s --settle 1h -g 100ms sh next
	start_load 8080
	incumbent=$(query pid)
	next_runs "$2"
	assert_error 3 "$1" ask --swap
	await drained
	assert_jobs sh.1
	assert_equal "$(pgrep 'member|reply')" "$incumbent"
	assert_no_request_lost
	assert_equal "$(sort -u bodies)" 1
}

@test "a successor that exits 0 is rolled back" {
	is_rolled_back 'exited with status 0' 'exit 0'
}

# bats test_tags=core
@test "a successor that fails is rolled back, with the daemon that it left" {
	is_rolled_back 'exited with status 1' 'member daemon >/dev/null; exit 1'
}

@test "a successor that crashes is rolled back" {
	is_rolled_back 'was killed by SEGV' 'sleep 0.2; kill -SEGV $$'
}

# bats test_tags=core
@test "a successor that hangs and ignores TERM is rolled back" {
	is_rolled_back 'not ready after 1s' "trap '' TERM; exec member hold >/dev/null"
}

@test "a successor that goes into the background is rolled back" {
	is_rolled_back 'must stay in the foreground' 'member daemon >/dev/null'
}

@test "a successor that serves a socket of its own, and not the given one, is rolled back" {
	is_rolled_back 'not seen to accept on 127.0.0.1:8080, a socket that it was given' 'LISTEN_FDS=0 exec pg-adopt -l 8081 reply poll own 3>&-'
}

@test "a successor that hangs behind a shell is rolled back, with the advice to exec" {
	is_rolled_back 'a shell wrapper must exec' 'member hold >/dev/null; :'
}

# bats test_tags=core
@test "a successor that dies while settling is rolled back" {
	next_runs "$good"
	start_handoff -l 8080 --settle 1h sh next
	next_runs "echo \$\$ >successor; $good"
	spawn pg-handoff -S ctl --swap 2>err
	await_state settling
	assert_error 4 busy ask --swap
	kill -KILL "$(<successor)"
	reap "$pid"
	assert_equal "$status" 3
	await_text 'generation 2 was killed by KILL; generation 1 .* is serving' err
	serves 8080 1
}
