#!/usr/bin/env bats
# The sockets that pg-handoff holds, when servers mistreat them.

load ../lib/common
load ../lib/handoff

# A server that removes its Unix path as it exits, as php-fpm does.
unlinks='reply poll $PG_GENERATION & trap "kill $!; wait; rm sock; exit" TERM; wait'

# bats test_tags=core,vm
@test "a Unix path that a draining server removes is put back, with its mode" {
	start_handoff -l unix:sock --mode 660 --settle 0 sh -c "$unlinks"
	for generation in 2 3; do
		ask --swap
		await drained
		await serves unix:sock $generation
	done
	assert_equal "$(stat -c %a sock) $(query 'problems | length')" '660 0'
}

@test "a Unix path is put back at once, though no generation has ended" {
	start_handoff -l unix:sock sh -c "$good"
	rm sock
	await serves unix:sock 1
}

@test "an inherited socket's path is put back too" {
	start_sharing "unix:$PWD/sock" sh -c "$good"
	rm sock
	await serves unix:sock 1
}

@test "the control socket's path is put back" {
	start_handoff -l 8080 sh -c "$good"
	rm ctl
	await_state serving
}

@test "a path is put back after its whole directory was emptied" {
	mkdir run
	start_handoff -l unix:run/sock sh -c "$good"
	rm run/*
	await serves unix:run/sock 1
}

@test "a path that another file has taken is left alone, and shows in every answer" {
	start_handoff -l unix:sock --ready delay:0 --settle 0 sh -c "$good"
	echo precious >file
	mv file sock
	for request in --query --swap --rollback; do
		run --separate-stderr ask $request -J
		assert_json '.problems | length == 1 and (.[0] | test("unix:sock"))'
		run ask $request
		assert_output --partial unix:sock
	done
	assert_equal "$(<sock)" precious
}

@test "a path is put back once the file that took it has gone" {
	start_handoff -l unix:sock sh -c "$good"
	touch file
	mv file sock
	assert_equal "$(query 'problems | length')" 1
	rm sock
	await serves unix:sock 1
	assert_equal "$(query 'problems | length')" 0
}

@test "pg-handoff leaves no file of its own behind" {
	mkdir run tmp
	TMPDIR=$PWD/tmp start_handoff -l unix:run/sock sh -c "echo \$NOTIFY_SOCKET >notify; $good"
	ask --stop
	assert_equal "$(find run tmp -mindepth 1)" ''
	[[ ! -e $(<notify) && ! -e ctl ]]
}

@test "a start after KILL leaves no file of its own behind either" {
	mkdir run
	start_handoff -l unix:run/sock sh -c "$good"
	kill -KILL "$handoff"
	await_clean
	start_handoff -l unix:run/sock sh -c "$good"
	rm run/sock
	await serves unix:run/sock 1
	ask --stop
	assert_equal "$(find run -mindepth 1)" ''
}

@test "a pg-handoff that exits leaves the path of a socket that was taken with --from" {
	start_handoff -l unix:sock sh -c "$good"
	spawn pg-adopt --from "$(query pid)" reply poll taker
	await pg-status -q "$pid" --listening
	kill "$handoff"
	wait "$handoff"
	serves unix:sock taker
}

@test "--from a pg-handoff takes its servers' sockets, and not its control socket" {
	start_handoff -l 8080 -l unix:sock --ready delay:0 sh -c "$good"
	run -0 pg-adopt --from "$handoff" --check
	assert_equal "$(cut -d ' ' -f 3 <<<"$output" | sort | xargs)" '127.0.0.1:8080 unix:sock'
}

@test "a server that took a port with --from loses no request when pg-handoff stops" {
	start_handoff -l 8080 sh -c "$good"
	start_load 8080
	spawn pg-adopt --from "$(query pid)" reply poll taker
	await_text taker bodies
	ask --stop
	assert_no_request_lost
}

@test "the lock of flock -F is held for as long as pg-handoff runs" {
	spawn flock -F lock pg-handoff -S ctl -l 8080 --settle 0 sh -c "$good" 2>log
	await_state serving
	ask --swap
	await drained
	run -1 flock -n lock true
}

@test "every generation gets a socket that blocks" {
	start_handoff -l 8080 --settle 0 sh -c "perl -MFcntl -e 'open F, q(<&=3); print fcntl(F, F_GETFL, 0) & O_NONBLOCK' >>flags; $good"
	ask --swap
	assert_equal "$(<flags)" 00
}

@test "a shared listener that a generation shut down as it ended listens again" {
	start_sharing 8080 --exclusive --settle 0 --ready fd:5 /usr/bin/python3 -c '
import os, signal, socket
signal.pthread_sigmask(signal.SIG_BLOCK, [15])
os.write(5, b"\n")
signal.sigwait([15])
socket.socket(fileno=3).shutdown(socket.SHUT_RDWR)'
	ask --swap
	await_text '8080 down; it listens again' log
	pg-status -q "$handoff" --port 8080
}

@test "a shared listener that is shut down listens again at once, on the same port" {
	start_sharing 0 --settle 0 -g 1h --ready fd:4 /usr/bin/python3 -c '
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
