#!/usr/bin/env bats
# What waits in a lane's queue is served, by its generation or by the next.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

# It serves one connection at a time, and on TERM finishes only that one.
serial='sock, stop = given(), []
signal.signal(signal.SIGTERM, lambda *_: stop.append(1))
sock.settimeout(0.05)
while not stop:
    try:
        converse(sock.accept()[0], lambda path: (time.sleep(0.5), reply())[1])
    except TimeoutError:
        pass'

backlog_is_served() {
	local clients=() each
	next_is "$serial"
	start_handoff --settle 0 --ready delay:100ms -l 8080 "$@" ./odd
	spawn client -u /long get 8080
	clients+=("$pid")
	await test -e at.long
	for _ in {1..5}; do
		spawn client get 8080
		clients+=("$pid")
	done
	await queued 5
	touch go.long
	swap 0
	for each in "${clients[@]}"; do
		wait "$each"
	done
}

@test "--exclusive loses no connection that was queued for the incumbent" {
	backlog_is_served --exclusive
}

@test "a Unix socket beside a port loses no connection that was queued on the port" {
	backlog_is_served -l unix:sock
}

@test "a server that polls its socket before it binds it, as on Asio, can take over a lane" {
	next_is 'import select' 'sock, polled = socket(), select.epoll()' \
		'polled.register(sock, select.EPOLLIN | select.EPOLLET)' \
		'sock.setsockopt(SOL_SOCKET, SO_REUSEADDR, 1)' \
		'sock.bind(("127.0.0.1", 8080)); sock.listen(); sock.setblocking(False)' \
		'while True:' \
		'    try: converse(sock.accept()[0], lambda path: reply())' \
		'    except BlockingIOError: polled.poll(); polled.modify(sock, select.EPOLLIN | select.EPOLLET)'
	start_handoff --settle 0 --exclusive ./odd
	swap 0
	await in_state "$(query pid)" S
	serves 8080 2
}

@test "a process that has dropped its rights does not get root's UDP lane" {
	need_root
	next_is 'sock = listening(5353, kind=UDP)' 'if os.fork() == 0:' \
		'    sock.close(); out = open("result", "w"); os.setuid(65534)' \
		'    try: bound(5353, kind=UDP, options=[(SOL_SOCKET, SO_REUSEPORT)]); print("bound", file=out)' \
		'    except OSError as error: print(error.strerror, file=out)' \
		'    out.close(); os._exit(0)' 'serve(sock)'
	start_handoff ./odd
	assert_equal "$(await_line result)" 'Address already in use'
}
