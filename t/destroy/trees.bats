#!/usr/bin/env bats
# Stopping a tree that has no guard: all of it, and nothing else.

load ../lib/common

# bats test_tags=core
@test "what pg-status shows is what --dry-run names and pg-destroy stops" {
	spawn sh -c 'setsid member hold & sleep 300 & wait' >out
	await test -s out
	await pgrep -P "$pid" -x sleep
	shown=$(pg-status -J "$pid" | jq -c '[.jobs[].members[].pid]')
	run -0 pg-destroy --dry-run -J "$pid"
	assert_json "[.results[].members[].pid] == $shown and ($shown | length == 3)"
	run -0 pg-destroy --dry-run "$pid"
	assert_line "sh ($pid): would stop 3"
	assert_alive "$(<out)"
	run -0 pg-destroy "$pid" "$(<out)"
	assert_output "sh ($pid): 3 stopped, 0 killed; scope tree"
	assert_clean
}

# bats test_tags=core
@test "each member of a tree sees the stop signal once, and then KILL" {
	spawn sh -c 'spy first.log >first & spy second.log >second & wait'
	await test -s first -a -s second
	run -0 pg-destroy -s RTMIN -g 300ms "$pid" "$(<first)"
	assert_output --partial '1 stopped, 2 killed'
	assert_equal "$(grep -c RTMIN first.log) $(grep -c RTMIN second.log)" '1 1'
}

# forkers_destroy PRELUDE OPTION...: five times, stops a shell whose child forks
# as fast as it can, each time into a new session.
forkers_destroy() {
	for _ in 1 2 3 4 5; do
		rm -f out
		spawn sh -c "$1"' sh -c "$0" & wait' 'echo; i=0; while [ $((i += 1)) -lt 500 ]; do setsid sleep 300 & done; wait' >out
		await test -s out
		pg-destroy -q "${@:2}" "$pid"
		assert_clean
	done
}

# bats test_tags=core,vm
@test "a tree that forks all the time is ended by the stop signal alone" {
	forkers_destroy '' -g 1h
}

@test "a tree that forks all the time below a handler is ended by the stop signal alone" {
	forkers_destroy 'trap exit TERM;' -g 1h
}

@test "a tree that forks all the time is ended by -f" {
	forkers_destroy '' -f
}

# bats test_tags=core
@test "a member that outlives its parent is still killed" {
	spawn sh -c '(trap "" TERM; exec setsid member hold) & wait' >out
	await test -s out
	pg-destroy -q -g 100ms "$pid"
	assert_clean
}

# bats test_tags=core,vm
@test "a daemon that a member starts as it dies is found" {
	spawn sh -c 'trap "member daemon >daemon; exit" TERM; member hold & wait' >out
	await test -s out
	pg-destroy -q -g 2s "$pid"
	assert_gone "$(<daemon)"
	assert_clean
}

@test "a daemon that keeps changing its pid and its session is found" {
	spawn sh -c 'trap "member hop sessions >hopping; exit" TERM; member hold & wait' >out
	await test -s out
	pg-destroy -q -g 1s "$pid"
	[ -s hopping ]
	run -1 pgrep -xf 'member hop sessions'
}

@test "root without CAP_SYS_RESOURCE finds the daemon of another user's tree" {
	share_with_others
	spawn "${as_nobody[@]}" sh -c 'trap "member daemon >daemon; exit" TERM; member hold & wait' >out
	await test -s out
	setpriv --bounding-set -sys_resource --inh-caps -sys_resource pg-destroy -q -g 2s "$pid"
	assert_gone "$(<daemon)"
}

@test "the daemons that a neighbour starts during the stop are left alone" {
	spawn sh -c 'trap "" TERM; exec member hold' >out
	target=$(await_line out)
	spawn sh -c 'until [ -e enough ]; do member daemon; sleep 0.01; done' >daemons
	await test -s daemons
	pg-destroy -q -g 300ms "$target"
	echo >enough
	wait "$pid"
	mapfile -t daemons <daemons
	assert_gone "$target"
	assert_alive "${daemons[@]}"
}

hopper_destroy() {
	spawn setsid sh -c 'trap "" TERM; member hop' >out
	await test -s out
	run -0 pg-destroy -g 50ms "$1" "$pid"
	assert_output --regexp "^${1#--} $pid: .*scope tree$"
	run -1 pgrep -g "$pid" -r R,S,D,T
	assert_clean
}

# bats test_tags=core
@test "--group catches a member that keeps changing its pid" {
	hopper_destroy --group
}

@test "--session catches a member that keeps changing its pid" {
	hopper_destroy --session
}

@test "the rest of a pipeline is no part of a tree" {
	spawn setsid bash -c 'set -m; member hold >first | member hold >second & wait'
	first=$(await_line first) second=$(await_line second)
	pg-destroy -q "$first"
	assert_gone "$first"
	assert_alive "$second"
}

@test "a member that joins an outsider's group does not bring the outsider in" {
	spawn setsid /usr/bin/python3 -c 'import os, signal, subprocess, time
outsider = subprocess.Popen(["sleep", "300"], preexec_fn=os.setpgrp).pid
if os.fork() == 0:
    os.setpgrp()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGUSR1])
    print(os.getpid(), outsider, flush=True)
    for _ in range(2):
        print(signal.sigwait([signal.SIGTERM, signal.SIGUSR1]).name, flush=True)
    os.setpgid(0, outsider)
time.sleep(300)' >out
	read -r target outsider < <(await_line out)
	spawn pg-destroy -q -g 500ms "$target"
	await_text TERM out
	freeze "$pid"
	kill -USR1 "$target"
	await sh -c "[ \$(ps -o pgid= $target) -eq $outsider ]"
	kill -CONT "$pid"
	wait "$pid"
	assert_gone "$target"
	assert_alive "$outsider"
}

@test "runuser, which mirrors the stop of its child, is not left stopped" {
	share_with_others
	spawn runuser -u nobody -- pg-adopt -l 3000 member hold >out
	server=$(await_line out)
	pg-destroy -q --port 3000
	assert_gone "$server"
	await_gone "$pid"
}

@test "KILL to pg-destroy, at any of its signals, leaves nothing stopped" {
	for nth in 1 2 3 4; do
		spawn sh -c 'trap "" TERM; member hold & wait' >out$nth
		member=$(await_line out$nth)
		run -137 strace -qq -o /dev/null -e inject=pidfd_send_signal:signal=KILL:when=$nth pg-destroy "$pid"
		await in_state "$pid" S
		await in_state "$member" S
	done
}

@test "a foreground job in another terminal keeps its terminal while it stops" {
	term_start
	term_type "sh -c 'trap \"stty sane; echo tidied; exit\" TERM; member hold >out & wait'"
	member=$(await_line out)
	run -0 pg-destroy -g 1h "$(parent_of "$member")"
	term_await '^tidied'
	run ! term_shows Stopped
}

@test "without -g, a tree has the longest grace period of the guards in it" {
	spawn sh -c 'pg-shell-guard -o none -g 1h -c "$0"; :' 'trap "sleep 11; echo >finished; exit" TERM; member hold & wait' >out
	await test -s out
	run -0 pg-destroy "$pid"
	assert_output --partial '0 killed; scope tree'
	[ -e finished ]
}

# bats test_tags=unsanitized
@test "a thousand pids cost no more system calls each than a hundred do" {
	for count in 100 1000; do
		spawn crowd flat $count >out$count
		await test -s out$count
		mapfile -t pids < <(pgrep -P "$pid")
		strace -qq -o calls$count pg-destroy -q "${pids[@]}"
		assert_gone "${pids[0]}" "${pids[-1]}"
	done
	(($(wc -l <calls1000) < 25 * $(wc -l <calls100)))
}
