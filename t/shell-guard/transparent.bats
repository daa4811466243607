#!/usr/bin/env bats
# The command cannot tell that it is guarded.

load ../lib/common

# same_under_guard PREFIX COMMAND...: the output is the same with the guard.
same_under_guard() {
	local bare guarded
	bare=$(bash -c "$1"' "$@"' - "${@:2}")
	guarded=$(bash -c "$1"' pg-shell-guard "$@"' - "${@:2}")
	[ -n "$bare" ]
	assert_equal "$guarded" "$bare"
}

# bats test_tags=core
@test "exit statuses pass through, and a clean run prints nothing" {
	for code in 0 1 42 123 125 255; do
		run pg-shell-guard -c "exit $code"
		assert_equal "$status:$output" "$code:"
	done
}

@test "death by a signal is death by that signal" {
	run -0 python3 -c '
import subprocess
for n in 1, 2, 6, 9, 11, 13, 15, 34, 64:
    print(subprocess.call(["pg-shell-guard", "-c", "kill -%d $$" % n]), end=" ")'
	assert_output '-1 -2 -6 -9 -11 -13 -15 -34 -64 '
}

@test "126 and 127 say why; a script with no #! line runs" {
	echo 'echo "plain $1"' >script
	assert_error 126 'Permission denied' pg-shell-guard ./script
	assert_error 127 "cannot run 'no-such-program'" pg-shell-guard no-such-program
	assert_error 127 'put sh -c before it' pg-shell-guard 'PORT=1 npm start'
	assert_error 127 'an option missing' pg-shell-guard 5s sleep 1
	chmod +x script
	run -0 pg-shell-guard ./script 'a b'
	assert_output 'plain a b'
}

@test "-c is sh -c: ARG0, arguments, -e and --shell" {
	run -0 pg-shell-guard -c 'echo "$0|$1|$2"' zero -t 'a b'
	assert_output 'zero|-t|a b'
	run -0 pg-shell-guard -c 'echo "$0|$1"' -- one
	assert_output '--|one'
	run -1 pg-shell-guard -ec 'false; true'
	run -0 pg-shell-guard --shell bash -c 'echo "${BASH_VERSION:+bash}"'
	assert_output bash
	run -0 pg-shell-guard echo -q --help
	assert_output '-q --help'
}

# bats test_tags=core
@test "descriptors are the same, open or closed" {
	same_under_guard 'exec 7</dev/null 200</dev/null;' ls /proc/self/fd
	same_under_guard 'exec <&- 2>&-;' ls /proc/self/fd
	pg-shell-guard --report report --linger 0 -c 'sleep 300 &' <&- >&- 2>&-
	assert_json '.status == 0' report
}

@test "the mask, ignored signals, limits and umask are the same" {
	local state=(grep -E '^(Sig(Blk|Ign)|Umask)' /proc/self/status)
	same_under_guard '' "${state[@]}"
	same_under_guard 'umask 027; env --ignore-signal=HUP,CHLD,TERM,34 --block-signal=USR1,CHLD,34,64' "${state[@]}"
	same_under_guard 'ulimit -Sn 77; ulimit -Ss 4000;' cat /proc/self/limits
}

@test "the environment gains PG_JOB and PG_JOB_NAME, and nothing else" {
	run -0 env -i A='b c' PG_JOB=old PG_JOB_NAME=old "$BUILD/bin/pg-shell-guard" -n web /usr/bin/env
	assert_output --regexp $'^A=b c\nPG_JOB=[a-f][0-9a-f]{11}\nPG_JOB_NAME=web$'
}

@test "LISTEN_PID and WATCHDOG_PID follow the command, if they named the guard" {
	run -0 sh -c 'LISTEN_PID=$$ WATCHDOG_PID=$$ exec pg-shell-guard -c "echo \$((LISTEN_PID - \$\$)) \$((WATCHDOG_PID - \$\$))"'
	assert_output '0 0'
	run -0 env LISTEN_PID=1 pg-shell-guard printenv LISTEN_PID
	assert_output 1
}

# bats test_tags=core
@test "a pipe that the command closes gives end of file at once" {
	mkfifo out extra
	spawn cat extra
	reader=$pid
	spawn sh -c 'exec "$@" >out 7>extra' - pg-shell-guard -c 'echo $$; exec >&- 7>&- sleep 300'
	command=$(cat out)
	await_gone "$reader"
	assert_alive "$command"
}

# bats test_tags=core
@test "each signal arrives once, with its value, and ends nothing" {
	start_job web 'exec spy log'
	expected=()
	for signal in HUP INT QUIT USR1 USR2 ALRM WINCH PIPE SEGV TSTP CONT RTMIN RTMIN+1 RTMAX; do
		kill -s "$signal" "$guard"
		expected+=("$signal")
		await grep -qxF "$signal" log
	done
	env kill -q 77 -s 64 "$guard"
	await_text RTMAX=77 log
	assert_equal "$(xargs <log)" "${expected[*]} RTMAX=77"
	assert_alive "$member"
}

@test "off a terminal INT goes to the command's group, and HUP to the command" {
	start_job web 'spy worker.log >worker & exec spy master.log'
	await test -s worker
	kill -HUP "$guard"
	await_text HUP master.log
	kill -INT "$guard"
	await_text INT worker.log
	await_text INT master.log
	assert_equal "$(xargs <worker.log) / $(xargs <master.log)" 'INT / HUP INT'
}

@test "the guard stops and continues as the command does" {
	spawn python3 -c '
import os, subprocess
subprocess.call(["pg-shell-guard", "member", "hold"], preexec_fn=os.setpgrp)' >out
	member=$(await_line out)
	guard=$(pgrep -P "$pid")
	kill -TSTP "$guard"
	await in_state "$member" T
	await in_state "$guard" T
	kill -CONT "$guard"
	await in_state "$member" S
	kill -STOP "$member"
	await in_state "$guard" T
	kill -KILL "$member"
	await_gone "$guard"
}

@test "bad input gets one line and 125, and nothing starts" {
	spawn true
	wait "$pid"
	while IFS='|' read -r expected words; do
		read -ra options <<<"$words"
		assert_error 125 "$expected" pg-shell-guard "${options[@]}" touch ran </dev/null
	done <<-EOF
		unknown option -x|-x
		option --nonsense|--nonsense
		takes no value|--quiet=yes
		bad --timeout 'soon'|-t soon
		bad --timeout '-1'|-t -1
		bad --grace '1e3'|-g 1e3
		bad --linger '1,5'|--linger 1,5
		at most 36500d|-t 99999999999999999999
		bad --signal 'TREM'|-s TREM
		bad --signal '0'|-s 0
		bad --signal '65'|-s 65
		bad --owner '4294967297'|-o 4294967297
		bad --owner '0'|-o 0
		process $pid, is not running|-o $pid
		Bad file descriptor|--owner-fd 99
		never hangs up|--owner-fd 0
		not all digits|-n 123
		1 to 64 bytes|-n $(printf 'x%.0s' {1..65})
		cannot write the report to 'no/such'|--report no/such
		options go before -c|-c true -t 5
		bad PATH=|--owner-env PATH
	EOF
	assert_error 125 'no command' pg-shell-guard
	assert_error 125 '--timeout needs a value' pg-shell-guard -t
	assert_error 125 '\x1b[2J\x0a' pg-shell-guard -t $'\e[2J\n' true
	[ ! -e ran ]
}

@test "durations and signals are taken as people type them" {
	for duration in 10 1.5 .5 5. 250ms 30S ' 2 m ' 1h 1d inf INF $'7\r'; do
		pg-shell-guard -g "$duration" true
	done
	for signal in USR1 usr1 sigusr1 SIGUSR1 10 ' Usr1 '; do
		start_job web 'exec spy log USR1' -s "$signal"
		kill "$guard"
		reap "$guard"
		assert_equal "$status" 0
	done
}
