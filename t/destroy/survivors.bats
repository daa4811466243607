#!/usr/bin/env bats
# What pg-destroy says of processes that it cannot end, or that only seem to live.

load ../lib/common

@test "another user's process is named as a survivor, with exit 3" {
	share_with_others
	start_job theirs 'exec member hold'
	run -3 "${as_nobody[@]}" pg-destroy "$member"
	assert_output "member ($member): 0 stopped, 0 killed; scope failed; still running: member ($member: not permitted)"
	assert_alive "$member"
}

@test "the member of another user's job is named as a survivor in JSON" {
	share_with_others
	start_job theirs 'exec member hold'
	run -3 "${as_nobody[@]}" pg-destroy -J "$guard"
	assert_json ".results[0] | .scope == \"failed\" and .survivors[0].pid == $member"
	assert_alive "$member"
}

@test "a port whose holder cannot be seen is a failure" {
	share_with_others
	start_job port 'pg-adopt -l 3000 member hold'
	assert_error 3 'try as root' "${as_nobody[@]}" pg-destroy -q --port 3000
	assert_alive "$member"
}

@test "under hidepid, a guard that died by a signal and is not yet reaped is gone" {
	need_namespaces
	share_with_others
	spawn "${as_nobody[@]}" sh -c 'pg-shell-guard -n web member hold & exec sleep 300' >out
	member=$(await_line out)
	run -0 unshare -m sh -c 'mount -t proc -o hidepid=2 proc /proc && exec "$@"' sh "${as_nobody[@]}" pg-destroy web
	assert_output --partial 'scope job'
	assert_gone "$member"
	in_state "$(pgrep -P "$pid")" Z
}

@test "a dead member that gdb keeps from being reaped is no survivor" {
	need_root
	start_job web 'exec member hold' -g 100ms
	spawn gdb -q -nx -batch -iex 'set auto-load no' -p "$member" -ex 'shell echo >attached; exec sleep 300' >gdb.out 2>&1
	await test -e attached
	run -0 pg-destroy web
	assert_output --partial 'scope job'
	in_state "$member" Z
	run -1 grep 'cannot kill' web.err
}
