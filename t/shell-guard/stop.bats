#!/usr/bin/env bats
# Stopping, leftovers and the report.

load ../lib/common

# bats test_tags=core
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

# bats test_tags=core
@test "a timeout exits 124, even if the command then exits 0" {
	run -124 pg-shell-guard -t 300ms --report report -c 'trap "exit 0" TERM; member daemon >out; sleep 300 & wait'
	assert_output --partial 'time is up'
	assert_json '.reason == "timeout" and .status == 124' report
	assert_clean
	run -0 pg-shell-guard -t 0 sleep 0.05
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
	start_job outer 'pg-shell-guard -s USR1 -g 1h spy log; :' -s HUP -g 500ms
	kill "$guard"
	reap "$guard"
	assert_equal "$(sort log | xargs)" 'CONT USR1'
	assert_equal "$(<outer.err)" ''
	assert_clean
}

# bats test_tags=core
@test "leftovers are stopped and named; --fail-on-leak and -q change only that" {
	script='member name "my daemon" >out & until [ -s out ]; do sleep 0.01; done'
	run -0 pg-shell-guard --linger 50ms --report report -c "$script"
	assert_output --regexp "^pg-shell-guard: stopping .*left running: my daemon \($(<out)\)$"
	assert_json ".reason == \"exit\" and .leftovers == [{pid: $(<out), name: \"my daemon\"}]" report
	assert_clean
	run -123 pg-shell-guard -q --linger 0 --fail-on-leak -c 'sleep 300 &'
	assert_output ''
	run -5 pg-shell-guard -q --linger 0 --fail-on-leak -c 'sleep 300 & exit 5'
}

@test "a leftover that finishes in time is no leak" {
	run -0 pg-shell-guard --fail-on-leak --linger 1h -c '(sleep 0.2; echo >finished) &'
	assert_output ''
	[ -e finished ]
}

@test "a leftover that drains a pipe gets longer than the default 2s" {
	run -0 pg-shell-guard --shell bash -c 'sleep 300 & seq 1000 > >(sleep 2.4; gzip >f.gz)'
	assert_equal "$(zcat f.gz | wc -l)" 1000
	assert_output --regexp '^pg-shell-guard: stopping .*running: sleep \([0-9]+\)$'
}

# bats test_tags=core
@test "output that is cut short never exits 0" {
	script='echo data > >(exec member hold >out); until [ -s out ]; do sleep 0.01; done; echo $$ >shell'
	run -123 pg-shell-guard -q --linger 50ms --report report --shell bash -c "$script"
	assert_output --partial 'cut short'
	assert_json .cut_short report
	for signal in TERM:123 INT:123; do
		rm out shell
		spawn pg-shell-guard --shell bash -c "$script" 2>err
		shell=$(await_line shell)
		await test ! -e "/proc/$shell"
		kill -"${signal%:*}" "$pid"
		reap "$pid"
		assert_equal "$status" "${signal#*:}"
	done
}

@test "the guard's own stdin is no pipe being drained" {
	run -0 bash -c 'true | pg-shell-guard -q --linger 50ms --shell bash -c "sleep 300 <&0 &"'
}

@test "a full or broken stderr never delays the cleanup" {
	mkfifo full
	exec {hold}<>full
	run -1 dd if=/dev/zero of=full oflag=nonblock bs=4096 count=1000
	run -0 sh -c 'pg-shell-guard --linger 0 -g 50ms -c "trap \"\" TERM; sleep 300 &" 2>full'
	exec {hold}>&-
	run -0 python3 -c '
import os, subprocess
r, w = os.pipe()
os.close(r)
exit(subprocess.call(["pg-shell-guard", "--linger", "0", "-c", "sleep 300 &"], stderr=w))'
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

@test "a report to /dev/stdout follows the output, and erases none of it" {
	echo earlier >log
	pg-shell-guard --report /dev/stdout echo during >>log
	assert_equal "$(cut -c 1-7 log | xargs -d '\n')" 'earlier during {"id": '
}

@test "a report that cannot be written turns 0 into 125" {
	assert_error 125 'No space left' pg-shell-guard --report /dev/full true
}

@test "the report says which guard process was killed" {
	start_job web 'member hold' --report report
	kill -KILL "$guard"
	await_gone "$keeper"
	assert_json '.reason == "guard-killed" and .scope == "job"' report
	start_job web 'member hold' --report report
	kill -KILL "$keeper"
	reap "$guard"
	assert_equal "$status" 137
	assert_json '.reason == "keeper-killed" and .scope == "job"' report
}

@test "an INT that the caller ignores does not cut the wait for leftovers" {
	mkfifo gate
	spawn env --ignore-signal=INT pg-shell-guard --shell bash -c 'echo data > >(read -r _ <gate; cat >out); echo $$ >shell'
	await test ! -e "/proc/$(await_line shell)"
	kill -INT "$pid"
	await grep -qx 'ShdPnd:.0*' "/proc/$pid/status"
	await in_state "$pid" S
	timeout 20 sh -c "echo >gate"
	reap "$pid"
	assert_equal "$status $(<out)" '0 data'
}
