#!/usr/bin/env bats
# The sockets that pg-handoff holds, when servers mistreat them.

load ../lib/common
load ../lib/handoff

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

@test "a pg-handoff that is refused changes no socket that it shares" {
	start_handoff -l 8080 sh -c "$good"
	flags=$(grep flags "/proc/$(query pid)/fdinfo/3")
	assert_error 125 'another process is listening' pg-handoff -S ctl --from "$(query pid)" --blocking true
	assert_equal "$(grep flags "/proc/$(query pid)/fdinfo/3")" "$flags"
}
