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

@test "a script with no #! line runs" {
	echo 'echo "plain $1"' >script
	chmod +x script
	run -0 pg-shell-guard ./script 'a b'
	assert_output 'plain a b'
}

# bats test_tags=core
@test "the command has the same descriptors, open or closed" {
	same_under_guard 'exec 7</dev/null 200</dev/null;' ls /proc/self/fd
	same_under_guard 'exec <&- 2>&-;' ls /proc/self/fd
}

@test "the mask, ignored signals, limits and umask are the same" {
	local state=(grep -E '^(Sig(Blk|Ign)|Umask)' /proc/self/status)
	same_under_guard '' "${state[@]}"
	same_under_guard 'umask 027; env --ignore-signal=HUP,CHLD,TERM,34 --block-signal=USR1,CHLD,34,64' "${state[@]}"
	same_under_guard 'ulimit -Sn 77; ulimit -Ss 4000;' cat /proc/self/limits
}

# bats test_tags=core
@test "the command leads a group only if the guard does" {
	local leads=(awk '{ print $1 == $5 }' /proc/self/stat)
	same_under_guard '' "${leads[@]}"
	same_under_guard setsid "${leads[@]}"
}

@test "setsid as the command does not fork, so its status comes back" {
	run -7 pg-shell-guard setsid sh -c 'exit 7'
}

@test "the environment gains PG_JOB and PG_JOB_NAME, and nothing else" {
	run -0 env -i A='b c' PG_JOB=old PG_JOB_NAME=old "$BUILD/bin/pg-shell-guard" -n web /usr/bin/env
	assert_output --regexp $'^A=b c\nPG_JOB=[a-f][0-9a-f]{11}\nPG_JOB_NAME=web$'
}

@test "LISTEN_PID and WATCHDOG_PID follow the command, if they named the guard" {
	run -0 sh -c 'LISTEN_PID=$$ WATCHDOG_PID=$$ exec pg-shell-guard -c "echo \$((LISTEN_PID - \$\$)) \$((WATCHDOG_PID - \$\$))"'
	assert_output '0 0'
}

@test "LISTEN_PID and LISTEN_PIDFDID stay as they are if they name another process" {
	run -0 env LISTEN_PID=1 LISTEN_PIDFDID=7 pg-shell-guard printenv LISTEN_PID LISTEN_PIDFDID
	assert_output $'1\n7'
}

@test "LISTEN_PIDFDID follows the command" {
	run -0 sh -c 'LISTEN_PID=$$ LISTEN_PIDFDID=7 exec pg-shell-guard python3 -c "
import os
print(int(os.environ[\"LISTEN_PIDFDID\"]) - os.fstat(os.pidfd_open(os.getpid())).st_ino)"'
	assert_output 0
}

@test "LISTEN_PIDFDID is left out where there are no pidfds" {
	run -0 deny ENOSYS sh -c 'LISTEN_PID=$$ LISTEN_PIDFDID=7 exec pg-shell-guard -c "echo \${LISTEN_PIDFDID-none} \$PG_JOB"'
	assert_output --regexp '^none [0-9a-f]{12}$'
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

@test "the guard does not keep its working directory's mount busy" {
	need_namespaces
	mkdir mnt
	mount -t tmpfs tmpfs mnt
	spawn env -C mnt pg-shell-guard -c "cd ..; exec member hold" >out
	member=$(await_line out)
	await umount mnt
	assert_alive "$member"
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

@test "INT goes to a group that the command has made" {
	start_job web 'exec setsid sh -c "spy worker.log & wait"'
	kill -INT "$guard"
	await_text INT worker.log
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
