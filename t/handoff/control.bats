#!/usr/bin/env bats
# No client of the control socket affects another, or the server.

load ../lib/common
load ../lib/handoff

# Runs Python with connect(), which gives a new connection to the control socket.
with_clients() {
	/usr/bin/python3 -c '
import os, socket, subprocess, sys, time
def connect():
    s = socket.socket(socket.AF_UNIX)
    s.connect("ctl")
    return s
def ask(*words):
    subprocess.check_call(["pg-handoff", "-S", "ctl", *words])
'"$1"
}

@test "the control socket is private, and a second pg-handoff cannot take it" {
	umask 0
	start_handoff -l 8080 sh -c "$good"
	assert_equal "$(stat -c %a ctl)" 600
	assert_error 125 'another process is listening' pg-handoff -S ctl -l unix:sock touch ran
	[[ ! -e ran && ! -e sock ]]
	assert_equal "$(query supervisor)" "$handoff"
}

@test "another user's request is refused, whatever the socket's mode" {
	share_with_others
	start_handoff -l 8080 --settle 0 sh -c "$good"
	assert_error 4 'Permission denied' "${as_nobody[@]}" pg-handoff -S ctl --swap
	chmod 666 ctl
	assert_error 4 'may not make requests' "${as_nobody[@]}" pg-handoff -S ctl --swap
	assert_equal "$(query generation)" 1
}

@test "--allow-uid admits that user, and no other" {
	share_with_others
	start_handoff -l 8080 --settle 0 --allow-uid 65534 sh -c "$good"
	"${as_nobody[@]}" pg-handoff -S ctl --swap
	assert_error 4 'may not make requests' setpriv --reuid 65533 pg-handoff -S ctl --query
}

# bats test_tags=core
@test "clients that stall, send garbage, send too much or leave affect nothing" {
	start_handoff -l 8080 --settle 0 sh -c "$good"
	start_load 8080
	with_clients '
stalled = [connect() for _ in range(100)]
stalled[-1].send(b"swa")
for garbage in b"\n", b"swap\0\n", b"swap relative\n", b"swapped\n", bytes(range(256)), b"x" * 4096:
    s = connect()
    s.send(garbage)
    assert b"not a request" in s.recv(999), garbage
for _ in range(200):
    connect().close()
s = connect()
s.send(b"query\n")
s.close()
ask("--swap")'
	assert_equal "$(query generation)" 2
	assert_no_request_lost
}

@test "a request may come a byte at a time; a stalled one is dropped after 10s" {
	start_handoff -l 8080 sh -c "$good"
	with_clients '
stalled, slow, began = connect(), connect(), time.monotonic()
for byte in b"query\r\n":
    slow.send(bytes([byte]))
    ask("--query")
assert b"exit 0" in slow.recv(999)
assert stalled.recv(1) == b"" and time.monotonic() - began > 9.9'
}

@test "clients that connect and leave during start-up affect nothing" {
	spawn pg-handoff -S ctl -l 8080 --ready delay:300ms sh -c "$good" 2>log
	with_clients '
left, deadline = 0, time.monotonic() + 20
while left < 300 and time.monotonic() < deadline:
    try:
        connect().close()
        left += 1
    except OSError:
        pass'
	await_state serving
	serves 8080 1
}

@test "a swap goes on when its client dies" {
	start_handoff -l 8080 --settle 300ms sh -c "$good"
	spawn pg-handoff -S ctl --swap
	pg-status -q --wait 20s sh.2
	kill -KILL "$pid" 2>/dev/null || true
	await_text 'generation 2 .* is serving' log
}

@test "pg-handoff answers again after running out of descriptors, and does not spin" {
	start_handoff -l 8080 sh -c "$good"
	await in_state "$handoff" S
	prlimit -p "$handoff" --nofile=7:
	spawn pg-handoff -S ctl --query >out
	await sh -c 'ss -Hxl src "$PWD/ctl" | grep -q "LISTEN *1 "'
	before=$(wakeups "$handoff")
	sleep 0.5
	(($(wakeups "$handoff") - before < 20))
	prlimit -p "$handoff" --nofile=100:
	wait "$pid"
	await_text '^serving' out
}
