#!/usr/bin/env bats
# How pg-handoff knows that a generation is ready.

load ../lib/common
load ../lib/handoff

# auto_sees ADDRESS CALL: holding the socket is not enough; waiting on it is.
auto_sees() {
	mkfifo gate
	spawn pg-handoff -S ctl -l "$1" sh -c "echo >up; read -r _ <gate; exec reply $2 hello" 2>log
	await test -e up
	in_phase starting
	echo >gate
	await_state serving
}

# bats test_tags=core
@test "auto sees a server that waits in accept" {
	auto_sees unix:sock accept
}

# bats test_tags=core
@test "auto sees a server that waits in poll" {
	auto_sees unix:sock poll
}

@test "auto sees a server that waits in select" {
	auto_sees unix:sock select
}

# bats test_tags=core
@test "auto sees a server that waits in epoll" {
	auto_sees unix:sock epoll
}

# bats test_tags=core
@test "auto sees a TCP server" {
	auto_sees 8080 poll
}

# bats test_tags=core
@test "auto sees a UDP server" {
	auto_sees udp:8080 udp
}

@test "auto sees a server that is busy with a connection on a shared socket" {
	spawn pg-adopt -l 0.0.0.0:8080 --nonblocking pg-handoff -S ctl /usr/bin/python3 -c '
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

@test "auto needs READY=1 from the successor if the incumbent sent it" {
	next_runs "systemd-notify --ready; $good"
	start_handoff -l 8080 --ready-timeout 1s --settle 0 sh next
	ask --swap
	next_runs "$good"
	assert_error 3 'did not send READY=1' ask --swap
}

@test "auto does not trust READY=1 from a successor that does not accept" {
	next_runs "systemd-notify --ready; $good"
	start_handoff -l 8080 --ready-timeout 1s --settle 0 sh next
	next_runs 'systemd-notify --ready; exec sleep 300'
	assert_error 3 'not seen to accept' ask --swap
}

# waits_for MODE SCRIPT: a server that answers is not ready until it runs this.
waits_for() {
	mkfifo gate
	spawn pg-handoff -S ctl -l 8080 --ready "$1" sh -c "reply poll hello & read -r _ <gate; $2; wait" 2>log
	await serves 8080 hello
	in_phase starting
	echo >gate
	await_state serving
}

@test "--ready notify waits for READY=1" {
	waits_for notify 'systemd-notify --status=x --ready || exit'
}

@test "--ready fd: waits for a whole line" {
	waits_for fd:7 'printf o >&7; echo k >&7'
}

@test "--ready exec: waits for its command to succeed, and tells it the server's pid" {
	waits_for 'exec:test -e $PG_SERVER_PID.ready' 'touch $$.ready'
}

@test "--ready delay: waits that long" {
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
	await_text 'not ready after 0.1s: it was not seen to accept.*keeping it' log
	assert_equal "$(query ready)" false
	assert_alive "$(query pid)"
}

@test "a wrapper that does not exec is pointed out" {
	start_handoff -l 8080 sh -c 'reply poll hello; :'
	await_text 'has not used exec' log
}
