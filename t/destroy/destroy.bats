#!/usr/bin/env bats
# pg-destroy stops what was selected, only that, and says what it proved.

load ../lib/common

# bats test_tags=core
@test "a job is stopped by its guard, and its neighbour is not" {
	start_job other 'member hold'
	neighbour=$member
	start_job web 'setsid sleep 300 & trap "" TERM; member daemon; exec sleep 300' -g 100ms --report report
	await pgrep -P "$keeper" -x sleep
	run -0 pg-destroy -J web
	assert_json '.results | length == 1 and (.[0] | .name == "web" and .scope == "job" and .killed >= 2 and .survivors == [])'
	assert_gone "$member" "$guard" "$keeper"
	assert_alive "$neighbour"
	assert_json '.reason == "destroy"' report
	run -0 pg-destroy other
	assert_output --regexp '^other \([0-9a-f]{12}\): 2 stopped, 0 killed; scope job$'
}

# bats test_tags=core
@test "the job's own signal is used, once, unless -s says otherwise" {
	start_job web 'exec spy own.log RTMIN' -s RTMIN -g 1h
	pg-destroy -q web
	start_job web 'exec spy given.log USR2' -s RTMIN -g 1h
	pg-destroy -q -s usr2 web
	assert_equal "$(cat own.log given.log | grep -v CONT | xargs)" 'RTMIN USR2'
}

# bats test_tags=core
@test "two at once signal once, and -f cuts into their wait" {
	start_job web 'exec spy log' -s RTMIN -g 1h
	spawn pg-destroy web >first
	first=$pid
	spawn pg-destroy web >second
	await_text RTMIN log
	await sh -c "ls -l /proc/$first/fd /proc/$pid/fd | grep -c memfd | grep -qx 2"
	run -0 pg-destroy -f web
	wait "$first" "$pid"
	assert_gone "$member"
	assert_equal "$(grep -c RTMIN log)" 1
	assert_equal "$(<first)" "$output"
	assert_output --partial '0 stopped, 1 killed; scope job'
}

# bats test_tags=core
@test "a guard that is stopped is woken" {
	start_job web 'member hold'
	kill -STOP "$guard" "$keeper"
	run -0 pg-destroy web
	assert_output --partial 'scope job'
	assert_clean
}

@test "a keeper that is wedged is done without" {
	start_job web 'member daemon; exec sleep 300'
	spawn strace -qq -o /dev/null -e inject=wait4:delay_enter=100s -p "$keeper"
	await grep -qx "TracerPid:.$pid" "/proc/$keeper/status"
	spawn pg-destroy web >out
	await_gone "$member"
	await_gone "$guard"
	kill -KILL "$(pgrep -x strace)"
	wait "$pid"
	await_text 'scope (tree|job)' out
	await_clean
}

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
	spawn sh -c 'spy child.log >child & exec spy parent.log' >out
	await test -s out -a -s child
	run -0 pg-destroy -s RTMIN -g 300ms "$pid" "$(<child)"
	assert_output --partial '0 stopped, 2 killed'
	assert_equal "$(grep -c RTMIN parent.log) $(grep -c RTMIN child.log)" '1 1'
}

# bats test_tags=core
@test "a tree that forks all the time leaves nothing" {
	for how in '-g 1h' -f; do
		for _ in 1 2 3 4 5; do
			spawn sh -c 'echo; i=0; while [ $((i += 1)) -lt 500 ]; do setsid sleep 300 & done; wait' >out
			await test -s out
			# shellcheck disable=SC2086
			pg-destroy -q $how "$pid"
			assert_clean
			rm out
		done
	done
}

# bats test_tags=core
@test "a tree that loses its parent, or forks as it dies, leaves nothing" {
	spawn sh -c '(trap "" TERM; exec setsid member hold) & wait' >out
	await test -s out
	pg-destroy -q -g 100ms "$pid"
	assert_clean
	spawn setsid sh -c 'trap "sleep 300 & exit" TERM; member hold & wait' >out2
	await test -s out2
	pg-destroy -q -g 100ms "$pid"
	assert_clean
}

# bats test_tags=core
@test "groups and sessions, even with a member that keeps changing its pid" {
	for option in --group --session; do
		spawn setsid sh -c 'trap "" TERM; member hop' >"out$option"
		await test -s "out$option"
		run -0 pg-destroy -g 50ms $option "$pid"
		assert_output --regexp "^${option#--} $pid: .*scope tree$"
		run -1 pgrep -g "$pid" -r R,S,D,T
		assert_clean
	done
}

@test "the rest of a pipeline is no part of a tree" {
	spawn setsid bash -c 'set -m; member hold >first | member hold >second & wait'
	first=$(await_line first) second=$(await_line second)
	pg-destroy -q "$first"
	assert_gone "$first"
	assert_alive "$second"
}

# bats test_tags=core
@test "--port stops the listening tree, and not the job around it" {
	start_job web 'pg-adopt -l 3000 sh -c "member hold; :"; exec sleep 300'
	run -0 pg-destroy --port 3000
	assert_output --partial '2 stopped, 0 killed; scope tree'
	assert_gone "$member"
	assert_alive "$guard"
	assert_error 1 'nothing listens on port 3000' pg-destroy --port 3000
	run -0 pg-destroy --missing-ok --port 3000
	assert_output ''
}

@test "--port fails if a supervisor fills the port again" {
	start_job web 'while :; do pg-adopt -l 3000 member hold; done 2>/dev/null'
	run -3 pg-destroy -J --port 3000
	assert_json ".results[0] | .scope == \"failed\" and .survivors[0].reason == \"holds the port\" and .survivors[0].pid != $member"
}

@test "an abandoned job is stopped only with --abandoned" {
	start_job lost 'member daemon; exec sleep 300'
	kill -STOP "$guard" "$keeper"
	kill -KILL "$guard" "$keeper"
	await_gone "$keeper"
	start_job live 'member hold'
	run -1 pg-destroy lost
	run -0 pg-destroy --abandoned
	assert_output --regexp '^lost .*scope tree$'
	assert_gone "$(<job1.out)"
	assert_alive "$member"
}

# bats test_tags=core
@test "a name that several jobs have needs --all" {
	start_job web 'pg-adopt -l 3000 member hold'
	first=$member
	start_job web 'member hold'
	second=$member
	start_job web 'member hold'
	assert_error 4 'add --all' pg-destroy web
	assert_alive "$first" "$second" "$member"
	pg-destroy -q web --port 3000
	assert_gone "$first"
	assert_alive "$second"
	run -1 pg-destroy --all web nothing
	assert_equal "$(grep -c 'scope job' <<<"$output")" 2
	assert_clean
}

@test "a survivor is named, with exit 3" {
	share_with_others
	start_job theirs 'exec member hold'
	run -3 "${as_nobody[@]}" pg-destroy "$member"
	assert_output "member ($member): 0 stopped, 0 killed; scope failed; still running: member ($member: not permitted)"
	run -3 "${as_nobody[@]}" pg-destroy -J "$guard"
	assert_json ".results[0] | .scope == \"failed\" and .survivors[0].pid == $member"
	start_job port 'pg-adopt -l 3000 member hold'
	assert_error 3 'try as root' "${as_nobody[@]}" pg-destroy -q --port 3000
	assert_alive "$member" "$(<job1.out)"
}

@test "pid files are read as people and programs write them" {
	for format in '%d' '%d\n' ' %d \r\n' '\n%d\n/data\n5432\n' '\xef\xbb\xbf%d\r\n'; do
		spawn sleep 300
		# shellcheck disable=SC2059
		printf "$format" "$pid" >pid
		pg-destroy -q --pidfile pid
		assert_gone "$pid"
	done
	assert_error 1 'is not running' pg-destroy --pidfile pid
	assert_error 1 'No such file' pg-destroy --pidfile missing
	for text in 0 -1 '12 13' 12abc 4294967298 '1\0002\000'; do
		printf '%b' "$text" >pid
		assert_error 2 'must begin with a line' pg-destroy --pidfile pid
	done
	mkfifo fifo
	assert_error 2 'must begin with a line' pg-destroy --pidfile fifo
}

# bats test_tags=core
@test "a pid file from before the process is refused" {
	spawn sleep 300
	echo "$pid" >pid
	touch -d '5 seconds ago' pid
	assert_error 4 'is stale' pg-destroy --pidfile pid
	assert_alive "$pid"
}

@test "a pid file from another PID namespace is refused" {
	need_namespaces
	spawn sleep 300
	bystander=$pid
	spawn unshare -pf --mount-proc sh -c "echo $((bystander - 1)) >/proc/sys/kernel/ns_last_pid; member hold >pid; :"
	assert_equal "$(await_line pid)" "$bystander"
	assert_error 4 'another PID namespace' pg-destroy --pidfile pid
	assert_alive "$bystander"
}

@test "one user's pid file does not aim root at another's process" {
	need_root
	spawn sleep 300
	echo "$pid" >pid
	chown 65534 pid
	assert_error 4 "one user's" pg-destroy --pidfile pid
	assert_alive "$pid"
}

# recycle CALL OPTION: holds pg-destroy as it enters CALL for the first time,
# and meanwhile gives its target's pid, and group id, to a bystander.
recycle() {
	rm -f trace out log
	spawn setsid member hold >out
	victim=$(await_line out)
	spawn strace -qq -o trace -e "trace=$1" -e "inject=$1:delay_enter=1s:when=1" pg-destroy -g 50ms ${2:+"$2"} "$victim"
	destroyer=$pid
	await_text "^$1" trace
	kill -KILL "$victim"
	reap "$victim"
	sleep 0.02 # start times are told apart by the tick
	echo $((victim - 1)) >/proc/sys/kernel/ns_last_pid
	spawn setsid spy log >out
	assert_equal "$pid" "$victim"
	assert_alive "$destroyer"
	wait "$destroyer"
	assert_alive "$victim"
	assert_equal "$(<log)" ''
}

@test "a pid that is recycled between selection and signal is not hit" {
	need_namespaces
	recycle pidfd_open
	recycle pidfd_send_signal
}

@test "nor is a recycled group id" {
	need_namespaces
	recycle pidfd_open --group
	recycle pidfd_send_signal --group
}

@test "bad targets get one line, and no signal is sent" {
	start_job web 'member hold'
	while IFS='|' read -r code expected words; do
		eval "set -- $words"
		assert_error "$code" "$expected" strace -qq -A -o trace -e 'trace=/kill|signal$|queueinfo|exit_group' pg-destroy "$@"
	done <<-'EOF'
		2|say what to stop|
		2|say what to stop|--all -u all
		2|neither a pid|web 0
		2|neither a pid|web ''
		2|neither a pid|web -- -1
		2|neither a pid|4294967297
		2|neither a pid|99999999999999999999
		2|unknown option -1|-1
		2|use -s 9|-9 web
		2|use -s TERM|web -TERM
		2|unknown option -x; try|-x -HUP
		2|can end a process|-s STOP web
		2|bad --group|--group 0
		2|bad --group|--group -1
		2|bad --session|--session ''
		2|bad --port|--port 65536
		2|bad --signal|-s 0 web
		2|bad --grace|-g soon web
		4|process 1|web 1
		4|group 1|--group 1
	EOF
	assert_equal "$(grep -vc exit_group trace) $(grep -c exit_group trace)" '0 20'
	assert_alive "$member"
}

# bats test_tags=core
@test "from inside a job it prints its result, with PG_JOB or without" {
	for command in 'pg-destroy --self' 'env -u PG_JOB pg-destroy web' 'pg-destroy -f --self'; do
		run pg-shell-guard -n web -g 1h -c "member daemon >out; $command >result; sleep 300"
		await_text '^web .*: (2 stopped, 0|0 stopped, 2) killed; scope job$' result
		await_clean
	done
}

# bats test_tags=core
@test "from a nested job it stops the outer one, and prints its result" {
	for how in '-g 1h' -f; do
		run pg-shell-guard -n outer -c "member daemon >out; pg-shell-guard -c 'pg-destroy $how outer >result; sleep 300'; sleep 300"
		await_text '^outer .*scope job$' result
		await_clean
	done
}

@test "from inside, with a session id of 0 and with its own stat unreadable" {
	need_namespaces
	run unshare -pf --mount-proc pg-shell-guard -c 'ps -o sid= $$ >sid; pg-destroy --self >result; sleep 300'
	assert_equal "$(xargs <sid)" 0
	await_text 'scope job$' result
	run pg-shell-guard -c 'unshare -m sh -c "mount --bind /dev/null /proc/\$\$/stat && exec pg-destroy --self" >result2; sleep 300'
	await_text 'scope job$' result2
}

# bats test_tags=core
@test "from inside an unguarded tree it prints its result" {
	run setsid -w sh -c 'sleep 300 & pg-destroy $$ >result; sleep 300'
	await_text 'sh .*: 2 stopped, 0 killed; scope tree$' result
	await_clean
}

@test "typed into a guarded interactive shell, it says what it waits for, then its result" {
	term_start
	term_type "PS1='inner$ ' pg-shell-guard -n desk -g 1500ms bash --norc -i"
	term_await '^inner\$'
	term_type 'pg-destroy --self'
	term_await 'desk .*: waiting up to 1s more for bash \([0-9]+\)'
	term_await 'desk .*: 0 stopped, 1 killed; scope job'
}

@test "a foreground job in another terminal keeps its terminal while it stops" {
	term_start
	term_type "sh -c 'trap \"stty sane; echo tidied; exit\" TERM; member hold >out & wait'"
	member=$(await_line out)
	run -0 pg-destroy -g 1h "$(parent_of "$member")"
	term_await '^tidied'
	run ! term_shows Stopped
}

@test "from inside, the children that it took over by exec are members too" {
	run sh -c 'sh -c "member hold >tree & until [ -s tree ]; do sleep 0.01; done; exec pg-destroy \$PPID >result"; :'
	await_text 'scope tree$' result
	assert_gone "$(<tree)"
	run pg-shell-guard -g 1h -c 'member hold >job & until [ -s job ]; do sleep 0.01; done
		exec pg-destroy --self >result2'
	assert_equal "$(cut -d : -f 2 result2)" ' 1 stopped, 0 killed; scope job'
}

@test "as a guard's own command, it outlasts that guard's death" {
	run pg-shell-guard -n outer pg-shell-guard sh -c 'exec pg-destroy -f outer >result'
	await_text 'scope job$' result
	run sh -c 'for i in $(seq 30); do sleep 300 & done; pg-shell-guard pg-destroy -f $$ >result2; :'
	await_text '31 killed; scope tree$' result2
	await_clean
}

@test "two at once from inside do not wait for each other" {
	mkfifo gate
	spawn pg-shell-guard -g 1h -c 'trap "" TERM; pg-destroy --self >first & pg-destroy --self >second & read -r _ <gate'
	await sh -c '[ "$(ls -l $(pgrep -x pg-destroy | sed "s|.*|/proc/&/fd|") | grep -c memfd)" -eq 2 ]'
	echo >gate
	await_text 'scope job' first
	await_text 'scope job' second
}

@test "a pid file that names pg-destroy itself selects nothing" {
	assert_error 1 'is not running' sh -c 'echo $$ >pid; exec pg-destroy --pidfile pid'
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
	kill -STOP "$pid"
	kill -USR1 "$target"
	await sh -c "[ \$(ps -o pgid= $target) -eq $outsider ]"
	sleep 0.6 # longer than a group's id is trusted for
	kill -CONT "$pid"
	wait "$pid"
	assert_gone "$target"
	assert_alive "$outsider"
}
