#!/usr/bin/env bats
# The stop signal, the grace period and the timeout.

load ../lib/common

# bats test_tags=core,vm,arm64
@test "the stop signal and CONT reach each member once, at every depth" {
	start_job web 'sh -c "setsid spy deep.log >deep & wait" & (spy orphan.log >orphan &); exec spy top.log' -s RTMIN -g 1h
	await test -s deep -a -s orphan
	kill "$guard"
	for log in top deep orphan; do
		await_text RTMIN $log.log
		await_text CONT $log.log
	done
	kill "$guard"
	kill -USR1 "$guard"
	await_text USR1 top.log
	assert_equal "$(cat ./*.log | grep -c RTMIN)" 3
	kill -KILL "$guard"
	await_clean
}

# bats test_tags=core
@test "a handler and its helper get the grace period, which ends early" {
	start_job web 'trap "sleep 0.2 && echo saved >state; exit 0" TERM; member hold & wait' -g 1h
	kill "$guard"
	reap "$guard"
	assert_equal "$status $(<state)" '0 saved'
	assert_clean
}

# bats test_tags=core
@test "KILL follows the grace period, and the report counts it" {
	start_job web 'sleep 300 & trap "" TERM; exec member hold' -g 200ms --report report
	began=${EPOCHREALTIME/./}
	kill "$guard"
	reap "$guard"
	assert_equal "$status" 137
	((${EPOCHREALTIME/./} - began >= 199000))
	assert_json '.reason == "signal" and .status == 137 and .signal == 9 and .scope == "job"
		and .name == "web" and .stopped == 1 and .killed == 1' report
}

@test "the guard says when the grace period has run out, and for whom" {
	start_job web 'trap "" TERM; exec member hold now' -g 50ms --report report
	kill "$guard"
	reap "$guard"
	assert_equal "$(<web.err)" "pg-shell-guard: web: the grace period has run out; killing member hold now ($member)"
	assert_json "[.needed_kill[] | [.pid, .argv]] == [[$member, [\"member\", \"hold\", \"now\"]]]" report
}

@test "-g 0 is KILL at once" {
	start_job web 'exec spy log' -g 0
	kill "$guard"
	reap "$guard"
	assert_equal "$status:$(<log)" 137:
}

@test "a stopped member is woken to handle the signal" {
	start_job web 'sh -c "trap \"echo >handled; exit\" TERM; echo \$\$; kill -STOP \$\$" & wait' -g 1h
	await in_state "$member" T
	kill "$guard"
	reap "$guard"
	[ -e handled ]
}

@test "--leader-first signals the rest only when the command has ended" {
	start_job web 'spy worker.log TERM >worker & exec spy master.log USR1' --leader-first -g 1h
	await test -s worker
	kill "$guard"
	await_text CONT master.log
	assert_equal "$(<worker.log)" ''
	kill -USR1 "$guard"
	reap "$guard"
	assert_equal "$status $(grep -c TERM worker.log) $(grep -c TERM master.log)" '0 1 1'
}

# bats test_tags=core
@test "a nested guard uses its own signal, under the outer deadline" {
	start_job outer 'pg-shell-guard -s USR1 -g 1h spy log; :' -q -s HUP -g 500ms
	kill "$guard"
	reap "$guard"
	assert_equal "$(sort log | xargs)" 'CONT USR1'
	assert_equal "$(<outer.err)" ''
	assert_clean
}

@test "a member that cannot be killed is named, and 0 becomes 125" {
	need_root
	script='member user 65534 >out 2>&1 & until [ -s out ]; do sleep 0.01; done; echo $PPID >keeper'
	run -125 setpriv --bounding-set -kill --inh-caps -kill \
		pg-shell-guard -q --linger 0 -g 0 --report report -c "$script" 3>&-
	assert_output "pg-shell-guard: cannot kill member ($(<out): not permitted)"
	assert_json ".scope == \"failed\" and .survivors[0].pid == $(<out)" report
	assert_alive "$(<keeper)"
	kill "$(<out)"
	await_gone "$(<keeper)"
}

# bats test_tags=core
@test "a timeout exits 124, even if the command then exits 0" {
	run -124 pg-shell-guard -t 1 --report report -c 'trap "exit 0" TERM; member daemon >out; sleep 300 & wait'
	assert_line --index 0 'pg-shell-guard: the time is up after 1s; stopping the job'
	assert_json '.reason == "timeout" and .status == 124 and .command_status == 0' report
	assert_clean
}

@test "-t 0 is no limit" {
	run -0 pg-shell-guard -t 0 sleep 0.05
}

@test "--preserve-status exits as the command did after a timeout" {
	run -143 pg-shell-guard -t 50ms --preserve-status --report report sleep 300
	assert_json '.reason == "timeout" and .status == 143' report
}

all_asleep() {
	[ "$(pgrep -cf -r S '^(member|crowd|sleep 30)')" -eq "$1" ]
}

# time_out COUNT SCRIPT [ARG...]: holds the keeper until so many members are in
# place, lets the timeout pass, and sets $output to the guard's messages.
time_out() {
	spawn pg-shell-guard -n tests -t 1.5 --report report -c "kill -STOP \$PPID; $2" sh "${@:3}" >out 2>err
	await all_asleep "$1"
	kill -CONT "$(keeper_of "$pid")"
	reap "$pid"
	assert_equal "$status" 124
	run cat err
}

@test "a timeout lists the members as a tree, orphans too, before any signal" {
	time_out 3 'member daemon >orphan; sh -c "sleep 301; :" & exec sleep 300'
	row='pg-shell-guard: tests: +[0-9]+ S +[0-9.]+m?s +[0-9.]+m?s'
	assert_line --index 0 'pg-shell-guard: tests: the time is up after 1.5s; stopping the job'
	assert_line --index 1 --regexp ' PID STATE +AGE +CPU  COMMAND$'
	assert_line --index 2 --regexp "^$row  sleep 300$"
	assert_line --index 3 --regexp "^$row    sh -c sleep 301; :$"
	assert_line --index 4 --regexp "^$row      sleep 301$"
	assert_line --index 5 --regexp "^$row  member daemon$"
	assert_json ".running[3] | .pid == $(<orphan) and .argv == [\"member\", \"daemon\"] and .state == \"S\" and .age > 0" report
}

@test "a timeout shows one screen of a large job, and the report has it all" {
	time_out 51 'exec crowd flat 50'
	assert_equal "${#lines[@]}" 23
	assert_line 'pg-shell-guard: tests: and 31 more'
	assert_json '[.running[].argv[0]] == [range(51) | "crowd"]' report
}

@test "a member's arguments are shown as text, and cut to fit" {
	long=$(printf 'é%.0s' {1..100})
	time_out 1 'exec member hold "$@"' $'\e[2J\n' "$long"
	assert_line --regexp 'member hold \\x1b\[2J\\x0a (é)+\.\.\.$'
	assert_json ".running[0].argv[2:] == [\"\\u001b[2J\\n\", \"$long\"]" report
}

@test "with -q a timeout prints one line" {
	assert_error 124 'the time is up after 50ms' pg-shell-guard -q -t 50ms sleep 300
}

@test "a full stderr never delays the cleanup" {
	mkfifo full
	exec {hold}<>full
	run -1 dd if=/dev/zero of=full oflag=nonblock bs=4096 count=1000
	run -0 sh -c 'pg-shell-guard --linger 0 -g 50ms -c "trap \"\" TERM; sleep 300 &" 2>full'
	exec {hold}>&-
	assert_clean
}

@test "a stderr with no reader never ends the cleanup" {
	run -0 python3 -c '
import os, subprocess
r, w = os.pipe()
os.close(r)
exit(subprocess.call(["pg-shell-guard", "--linger", "0", "-c", "sleep 300 &"], stderr=w))'
	assert_clean
}
