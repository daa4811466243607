#!/usr/bin/env bats
# What a deploy script needs: --query --wait, --stop, --name and user names.

load ../lib/common
load ../lib/handoff

# bats test_tags=core
@test "--query --wait waits for the control socket, and then for a ready generation" {
	mkfifo gate
	spawn pg-handoff -S ctl --query --wait 1m >out
	waiter=$pid
	await in_state "$waiter" S
	spawn pg-handoff -S ctl -l 8080 sh -c "read -r _ <gate; $good" 2>log
	await_state starting
	assert_alive "$waiter"
	echo >gate
	wait "$waiter"
	grep -q '^serving: generation 1 ' out
}

@test "--query --wait fails when no pg-handoff comes" {
	assert_error 1 'no pg-handoff listens' ask --query --wait 100ms
}

@test "--query --wait fails for a generation that is kept but not ready" {
	start_handoff -l 8080 --ready-timeout 100ms sleep 300
	run -3 ask --query --wait 200ms
	assert_output --partial ready
}

# bats test_tags=unsanitized
@test "--query --wait fails at once when pg-handoff ends without having served" {
	mkfifo gate
	spawn pg-handoff -S ctl -l 8080 sh -c 'read -r _ <gate; exit 9' 2>log
	await_state starting
	spawn strace -o asked -e trace=connect pg-handoff -S ctl --query --wait 1h 2>err
	await sh -c '[ "$(grep -sc " = 0" asked)" -ge 2 ]' 2>/dev/null
	echo >gate
	reap "$pid"
	assert_equal "$status" 3
	grep -q 'ended before a generation was ready' err
}

@test "--query --wait waits past the stale control socket of a pg-handoff that was killed" {
	pg-adopt -l unix:ctl true
	spawn pg-handoff -S ctl --query --wait 1m
	waiter=$pid
	await in_state "$waiter" S
	start_handoff -l 8080 sh -c "$good"
	wait "$waiter"
}

# A server with no handler for TERM has a request in hand until "finish" has a line.
start_slow_request() {
	mkfifo finish
	exec {finish}<>finish
	start_handoff -g 1h /usr/bin/python3 -c 'import os, socket
os.system("member daemon >daemon")
listener = socket.create_server(("127.0.0.1", 8080))
while True:
    with listener.accept()[0] as client:
        if client.recv(999):
            open("begun", "w").close()
            open("finish").readline()
            client.send(b"HTTP/1.0 200 OK\r\n\r\ndone\n")'
	spawn client get 8080 >answer
	await test -e begun
}

# bats test_tags=vm
@test "--stop lets a server with no handler for TERM answer, and returns when all is gone" {
	start_slow_request
	daemon=$(await_line daemon)
	spawn pg-handoff -S ctl --stop
	await_state closing
	assert_error 4 stopping ask --swap
	echo >&"$finish"
	wait "$pid"
	assert_gone "$daemon"
	[ ! -e ctl ]
	await_text '^done$' answer
	await_gone "$handoff"
}

@test "TERM to pg-handoff does not wait for a request, and hurries a --stop that does" {
	start_slow_request
	spawn pg-handoff -S ctl --stop
	await_state closing
	kill "$handoff"
	wait "$pid"
	await_clean
	[ ! -s answer ]
}

@test "a new pg-handoff can start the moment that --stop has returned" {
	for _ in {1..5}; do
		start_handoff -l 8080 -l unix:sock --ready delay:0 --pidfile pid sh -c "$good"
		ask --stop
	done
}

@test "--stop during a swap tells the swap's client, and ends both generations" {
	start_handoff -l 8080 --settle 1h sh -c "$good"
	spawn pg-handoff -S ctl --swap 2>err
	await_state settling
	ask --stop
	reap "$pid"
	assert_equal "$status" 3
	run ! pgrep -x reply
}

@test "a second --stop also waits until all is gone" {
	mkfifo gate
	start_handoff -l 8080 sh -c 'reply poll hello & trap "echo >draining; read -r _ <gate; exit" TERM; wait'
	spawn pg-handoff -S ctl --stop
	await test -e draining
	spawn pg-handoff -S ctl --stop
	await sh -c '[ "$(ss -Hx src "$PWD/ctl" | wc -l)" -eq 2 ]'
	echo >gate
	wait "$pid"
	[ ! -e ctl ]
}

@test "--stop exits 1 when nothing runs" {
	assert_error 1 'no pg-handoff listens' ask --stop
}

@test "--name names the jobs, so that two applications of one program differ" {
	start_handoff -l 8080 --name shop --settle 0 sh -c "$good"
	spawn pg-handoff -l 8081 --name blog sh -c "$good" 2>/dev/null
	await serves 8081 1
	ask --swap
	await drained
	assert_equal "$(pg-status -H -o name | sort | xargs)" 'blog.1 shop.2'
}

@test "a --name that no job can have is refused at the start" {
	for name in '' "$(printf 'x%.0s' {1..200})" 123; do
		assert_error 125 --name pg-handoff -l 8080 --name "$name" touch ran
	done
	[ ! -e ran ]
}

@test "--allow-uid takes a user's name" {
	share_with_others
	start_handoff -l 8080 --settle 0 --allow-uid nobody sh -c "$good"
	"${as_nobody[@]}" pg-handoff -S ctl --swap
}

@test "--allow-uid refuses a name that no user has" {
	assert_error 125 no-such-user pg-handoff -S ctl -l 8080 --allow-uid no-such-user true
}
