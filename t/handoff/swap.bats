#!/usr/bin/env bats
# Swaps, rollbacks, readiness and signals.

load ../lib/common
load ../lib/handoff

good='exec reply poll $PG_GENERATION'

# bats test_tags=core
@test "a swap commits, drains the old generation, and logs one line" {
	next_runs "$good"
	start_handoff -l 8080 --settle 0 sh next
	old=$(query pid)
	run -0 ask --swap -J
	new=$(query pid)
	assert_json ". == {outcome: \"committed\", reason: null, generation: 2, pid: $new}"
	await_gone "$old"
	await drained
	serves 8080 2
	assert_equal "$(<log)" "pg-handoff: generation 1 (pid $old) is serving
pg-handoff: generation 2 (pid $new) is serving; draining generation 1"
	run -0 ask --query -J
	assert_json ".state == \"serving\" and .supervisor == $handoff and .listens == [\"127.0.0.1:8080\"] and .draining == 0"
}

# bats test_tags=core
@test "each kind of bad successor is rolled back, with its reason and its whole job" {
	next_runs "$good"
	start_handoff -l 8080 --ready-timeout 1s --settle 1h -g 100ms sh next
	start_load 8080
	incumbent=$(query pid)
	while IFS='|' read -r reason script; do
		next_runs "$script"
		assert_error 3 "$reason" ask --swap
		assert_jobs sh.1
		assert_equal "$(pgrep 'member|reply')" "$incumbent"
	done <<-'EOF'
		exited with status 0|exit 0
		exited with status 1|member daemon >/dev/null; exit 1
		was killed by SEGV|sleep 0.2; kill -SEGV $$
		not ready after 1s|trap '' TERM; exec member hold >/dev/null
		must stay in the foreground|member daemon >/dev/null
		not seen to accept on a socket that it was given|LISTEN_FDS=0 exec pg-adopt -l 8081 reply poll own
		a shell wrapper must exec|member hold >/dev/null; :
	EOF
	assert_no_request_lost
	assert_equal "$(sort -u bodies)" 1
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

# bats test_tags=core
@test "auto sees each way of waiting, and not the mere holding of a socket" {
	mkfifo gate
	for way in accept poll select epoll udp; do
		[ $way = udp ] && address=udp:8080 || address=8080
		spawn pg-handoff -S ctl -l "$address" --blocking sh -c "echo >up; read -r _ <gate; exec reply $way hello" 2>log
		await test -e up
		in_phase starting
		echo >gate
		await_state serving
		kill "$pid"
		wait "$pid"
		rm up
	done
}

@test "auto sees a server that is busy with a connection" {
	spawn pg-handoff -S ctl -l 0.0.0.0:8080 /usr/bin/python3 -c '
import socket, time
listener = socket.socket(fileno=3)
while True:
    try:
        kept = listener.accept()
        time.sleep(300)
    except BlockingIOError:
        time.sleep(0.01)' 2>log
	await_state starting
	exec {connection}<>/dev/tcp/127.0.0.1/8080
	await_state serving
	exec {connection}>&-
}

@test "auto needs READY=1 if the incumbent sent it, and never trusts it alone" {
	next_runs "systemd-notify --ready; $good"
	start_handoff -l 8080 --ready-timeout 1s --settle 0 sh next
	ask --swap
	next_runs "$good"
	assert_error 3 'did not send READY=1' ask --swap
	next_runs 'systemd-notify --ready; exec sleep 300'
	assert_error 3 'not seen to accept' ask --swap
}

@test "notify, fd, exec and delay each wait for their own sign" {
	mkfifo gate
	while IFS='|' read -r mode sign; do
		rm -f up ./*.ready
		spawn pg-handoff -S ctl -l 8080 --settle 0 --ready "$mode" \
			sh -c "reply poll hello & echo >up; read -r _ <gate; $sign; wait" 2>log
		await test -e up
		await serves 8080 hello
		in_phase starting
		echo >gate
		await_state serving
		kill "$pid"
		reap "$pid"
	done <<-'EOF'
		notify|systemd-notify --status=x --ready || exit
		fd:7|printf o >&7; echo k >&7
		exec:test -e $PG_SERVER_PID.ready|touch $$.ready
	EOF
	began=${EPOCHREALTIME/./}
	start_handoff -l 8080 --ready delay:300ms sleep 300
	((${EPOCHREALTIME/./} - began >= 299000))
}

@test "READY=1 from another user counts only from a member" {
	share_with_others
	mkfifo gate
	spawn pg-handoff -S ctl -l 8080 --ready notify sh -c \
		"echo \$NOTIFY_SOCKET >name; read -r _ <gate; ${as_nobody[*]} systemd-notify --ready; exec sleep 300" 2>log
	NOTIFY_SOCKET=$(await_line name) "${as_nobody[@]}" systemd-notify --ready
	in_phase starting
	echo >gate
	await_state serving
}

@test "a first generation that is not seen ready is reported, and kept" {
	start_handoff -l 8080 --ready-timeout 100ms sleep 300
	await_text 'not ready after 0.1s.*--ready.*keeping it' log
	assert_equal "$(query ready)" false
	assert_alive "$(query pid)"
}

@test "a wrapper that does not exec is pointed out" {
	start_handoff -l 8080 sh -c 'reply poll hello; :'
	await_text 'has not used exec' log
}

release() {
	mkdir -p "releases/$1"
	printf '#!/bin/sh\n%s\n' "${2:-exec reply poll \"$1 \$(basename \$(pwd -P))\"}" >"releases/$1/server"
	chmod +x "releases/$1/server"
	ln -sfn "releases/$1" current
}

# bats test_tags=core
@test "flipping a symbolic link deploys the program and the directory" {
	release one
	cd current
	start_handoff -l 8080 --settle 0 ./server
	cd "$BATS_TEST_TMPDIR"
	serves 8080 'one one'
	release two
	ask --swap
	await drained
	serves 8080 'two two'
	ln -sfn nowhere current
	assert_error 3 'cannot enter' ask --swap
	serves 8080 'two two'
}

@test "--allow lets a request name a program, by its real path" {
	release two
	release one
	start_handoff -l 8080 --settle 0 --allow "$PWD/releases/*/server" current/server
	mkdir -p releases/link releases/deep/er
	ln -s /bin/true releases/link/server
	cp releases/two/server releases/deep/er
	for program in /bin/true releases/link/server releases/deep/er/server; do
		assert_error 4 'matches no --allow' ask --swap $program
	done
	ask --swap releases/two/server
	ask --swap
	assert_equal "$(query generation) $(query program)" "3 $PWD/releases/two/server"
	assert_error 2 'never changes the arguments' ask --swap releases/two/server -x
}

# bats test_tags=core
@test "--exclusive never runs two, queues connections, and falls back once" {
	alone='exec 9>lock; flock -n 9 || echo >overlap'
	release one "$alone; exec reply poll one"
	start_handoff -l 8080 --exclusive --settle 0 current/server
	start_load 8080
	release two "$alone; exec reply poll two"
	ask --swap
	release bad "$alone; exit 9"
	assert_error 3 'rolled back: generation 3 exited with status 9; generation 4' ask --swap
	serves 8080 two
	rm current/server
	assert_error 3 'cannot run' ask --swap
	assert_equal "$(query generation)" 4
	assert_no_request_lost
	[ ! -e overlap ]
}

@test "--lock holds the successor back while another process has the file" {
	start_handoff -l 8080 --exclusive --lock lock --settle 0 sh -c "$good"
	exec {held}>lock
	flock "$held"
	spawn pg-handoff -S ctl --swap {held}>&-
	await_state locking
	assert_jobs ''
	exec {held}>&-
	wait "$pid"
	serves 8080 2
}

# bats test_tags=core
@test "it exits as the server did; --respawn restarts it behind the socket" {
	run -7 pg-handoff -l unix:sock sh -c 'exit 7'
	[ ! -e sock ]
	run -123 pg-handoff -l 8080 sh -c 'member daemon >/dev/null'
	assert_output --partial 'must stay in the foreground'
	start_handoff -l 8080 sh -c "$good"
	kill -KILL "$(query pid)"
	reap "$handoff"
	assert_equal "$status" 137
	next_runs "$good"
	start_handoff -l 8080 --respawn sh next
	next_runs '[ $PG_GENERATION -ge 4 ] && '"$good"
	server=$(query pid)
	kill -KILL "$server"
	await_gone "$server"
	serves 8080 4
}

@test "--pidfile names pg-handoff, which passes USR1 on" {
	start_handoff -l 8080 --pidfile pid --ready fd:4 sh -c 'exec spy signals TERM >&4'
	assert_equal "$(<pid)" "$handoff"
	assert_error 125 'held by a running pg-handoff' pg-handoff -l 8081 --pidfile pid true
	kill -USR1 "$(<pid)"
	await_text USR1 signals
	pg-destroy -q --pidfile pid
	[[ ! -e pid && ! -e ctl ]]
}

@test "HUPs during a swap merge into one more" {
	mkfifo gate
	start_handoff -l 8080 --settle 0 sh -c "[ \$PG_GENERATION != 2 ] || read -r _ <gate; $good"
	kill -HUP "$handoff"
	await_state starting
	for _ in 1 2 3; do
		kill -HUP "$handoff"
		in_phase starting
	done
	echo >gate
	await_text 'generation 3 .* is serving' log
	await drained
	assert_idle "$handoff"
	assert_equal "$(query generation)" 3
}

# bats test_tags=core
@test "TERM during a swap tells the client, and drains both generations" {
	start_handoff -l unix:sock --settle 1h sh -c "$good"
	spawn pg-handoff -S ctl --swap 2>err
	await_state settling
	kill "$handoff"
	reap "$pid"
	assert_equal "$status" 3
	await_text 'told to stop' err
	wait "$handoff"
	assert_clean
	[[ ! -e sock && ! -e ctl ]]
}

# bats test_tags=core
@test "KILL leaves no generation, and the next start works" {
	start_handoff -l unix:sock --settle 1h sh -c "member daemon >/dev/null; $good"
	kill -HUP "$handoff"
	await_state settling
	kill -KILL "$handoff"
	await_clean
	start_handoff -l unix:sock sh -c "$good"
	serves unix:sock 1
}

@test "a listener that a generation shut down listens again; a lost path is reported" {
	start_handoff -l 8080 -l unix:sock --exclusive --settle 0 --ready fd:5 /usr/bin/python3 -c '
import os, signal, socket
signal.pthread_sigmask(signal.SIG_BLOCK, [15])
os.write(5, b"\n")
signal.sigwait([15])
socket.socket(fileno=3).shutdown(socket.SHUT_RDWR)
os.unlink("sock")'
	ask --swap
	await_text '8080 down; it listens again' log
	await_text 'unix:sock has lost its path' log
	assert_equal "$(grep -c 'lost its path' log)" 1
	pg-status -q "$handoff" --port 8080
}

@test "--swap shows its phases on a terminal" {
	start_handoff -l 8080 --settle 50ms sh -c "$good"
	term_run pg-handoff -S ctl --swap
	term_await '^committed'
	assert_equal "$(term_screen | grep -F ... | xargs)" 'starting... settling...'
}

@test "it finds the guard beside itself, then on PATH" {
	mkdir alone
	cp "$BUILD/bin/pg-handoff" alone
	run -7 env PATH=/usr/bin:/bin "$BUILD/bin/pg-handoff" -l 8080 sh -c 'exit 7'
	run -7 alone/pg-handoff -l 8080 sh -c 'exit 7'
	assert_error 125 'cannot find pg-shell-guard' env PATH=/nowhere alone/pg-handoff -l 8080 /bin/true
}

@test "memory and descriptors are flat over swaps, and traffic does not wake it" {
	start_handoff -l 8080 --settle 0 sh -c "$good"
	for round in 0 1; do
		for _ in {1..40}; do
			ask --swap >/dev/null
		done
		await drained
		await in_state "$handoff" S
		fds[round]=$(find "/proc/$handoff/fd" | wc -l)
		kilobytes[round]=$(awk '/^RssAnon/ { print $2 }' "/proc/$handoff/status")
	done
	assert_equal "${fds[1]}" "${fds[0]}"
	[ -n "${ASAN_OPTIONS:-}" ] || ((kilobytes[1] - kilobytes[0] < 64))
	start_load 8080
	assert_idle "$handoff"
}

@test "bad options get one line before anything is bound or started" {
	while IFS='|' read -r code expected words; do
		read -ra options <<<"$words"
		assert_error "$code" "$expected" pg-handoff "${options[@]}"
	done <<-'EOF'
		125|no command|-l unix:sock
		125|no listener|-S ctl touch ran
		125|bad --listen|-S ctl -l unix:sock -l 80x touch ran
		125|bad --ready 'soon'|-l unix:sock --ready soon touch ran
		125|taken by a socket|-l unix:sock --ready fd:3 touch ran
		125|shorter than --ready-timeout|-l unix:sock --ready delay:1m touch ran
		125|choose one|-l unix:sock --exclusive --cooperative touch ran
		125|--lock needs|-l unix:sock --lock f touch ran
		125|begins with /|-S ctl -l unix:sock --allow releases/* touch ran
		125|need a control socket|-l unix:sock --allow-uid 5 touch ran
		125|cannot write the pid file|-S ctl -l unix:sock --pidfile no/such touch ran
		127|cannot run 'no-such-server'|-S ctl -l unix:sock no-such-server
		125|use --swap|-S ctl swap
		127|an option missing|-S ctl 8080 true
		1|not bind it|-l unix:sock false
		2|-S PATH|--swap
		2|option --nonsense|--nonsense -S ctl --swap
		2|takes only -S and -J|-S ctl --settle 1 --swap
		1|no pg-handoff listens|-S ctl --swap
		1|no pg-handoff listens|-S ctl --query
	EOF
	[[ ! -e ran && ! -e sock && ! -e ctl ]]
}

@test "a listener that is shut down listens again at once, on the same port" {
	start_handoff -l 0 --settle 0 -g 1h --ready fd:4 /usr/bin/python3 -c '
import os, signal, socket, time
signal.pthread_sigmask(signal.SIG_BLOCK, [15])
os.write(4, b"\n")
signal.sigwait([15])
socket.socket(fileno=3).shutdown(socket.SHUT_RDWR)
time.sleep(300)'
	address=$(query 'listens[0]')
	ask --swap
	await_text 'listens again' log
	assert_equal "$(query draining)" 1
	pg-status -q "$handoff" --port "${address#*:}"
}

@test "a relative --lock follows the directory that is deployed" {
	release one
	cd current
	start_handoff -l 8080 --exclusive --lock lock --settle 0 ./server
	cd "$BATS_TEST_TMPDIR"
	release two
	exec {held}>releases/two/lock
	flock "$held"
	spawn pg-handoff -S ctl --swap {held}>&-
	await_state locking
	exec {held}>&-
	wait "$pid"
}

@test "a dead server is not reported as serving while its job is being stopped" {
	start_handoff -l 8080 -g 1h sh -c "(trap '' TERM; exec member hold >out) & $good"
	await test -s out
	server=$(query pid)
	kill -KILL "$server"
	await_gone "$server"
	assert_equal "$(query pid)" null
}

@test "a service manager is told of readiness only when there is some" {
	spawn /usr/bin/python3 -c 'import socket
manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
manager.bind("manager")
manager.recv(99)
print(open("log").read())' >told
	manager=$pid
	await test -S manager
	next_runs 'exec sleep 300'
	NOTIFY_SOCKET=$PWD/manager start_handoff -l 8080 --settle 0 --ready-timeout 1s sh next
	next_runs "$good"
	ask --swap
	wait "$manager"
	grep -q 'generation 2 .* is serving' told
}

@test "--swap may be suspended and continued" {
	mkfifo gate
	start_handoff -l 8080 --settle 0 sh -c "[ \$PG_GENERATION = 1 ] || read -r _ <gate; $good"
	spawn pg-handoff -S ctl --swap
	await_state starting
	await in_state "$pid" S
	kill -STOP "$pid"
	await in_state "$pid" T
	kill -CONT "$pid"
	await not in_state "$pid" '[TR]'
	echo >gate
	wait "$pid"
}

@test "with both guard processes killed, even a daemon is gone before the next generation" {
	start_handoff -l 8080 --exclusive --respawn sh -c "member daemon >daemon\$PG_GENERATION; $good"
	daemon=$(await_line daemon1)
	keeper=$(parent_of "$(query pid)")
	guard=$(parent_of "$keeper")
	kill -STOP "$guard" "$keeper"
	kill -KILL "$guard" "$keeper"
	await test -s daemon2
	assert_gone "$daemon"
}

@test "a pg-handoff that is refused changes no socket that it shares" {
	start_handoff -l 8080 sh -c "$good"
	flags=$(grep flags "/proc/$(query pid)/fdinfo/3")
	assert_error 125 'another process is listening' pg-handoff -S ctl --from "$(query pid)" --blocking true
	assert_equal "$(grep flags "/proc/$(query pid)/fdinfo/3")" "$flags"
}
