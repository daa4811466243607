#!/usr/bin/env bats
# Odd ways in which servers go about binding.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

@test "a trial bind that is closed again does no harm" {
	next_is 'bound().close()' 'serve(listening())'
	odd_swaps 8080
}

@test "a trial listen that is closed again does no harm" {
	next_is 'listening().close()' 'serve(listening())'
	odd_swaps 8080
}

@test "a trial bind of a UDP port that is closed again does no harm" {
	next_is 'bound(kind=UDP).close()' 'serve(listening(kind=UDP))'
	odd_swaps udp:8080
}

@test "trial listens on other addresses of the port, as detect-port makes them, do no harm" {
	next_is 'for host in "::", "0.0.0.0", "127.0.0.1": listening(host=host).close()' 'serve(listening(host="0.0.0.0"))'
	odd_swaps 8080
}

@test "a trial on another address is not blamed for a release's other faults" {
	next_is 'serve(listening(host="0.0.0.0"))'
	start_handoff --ready http:/ --ready-timeout 2s ./odd
	next_is 'bound().close()' 'serve(listening(host="0.0.0.0"), answer=lambda path: reply(500))'
	swap 3 '500 from /'
	refute_output --partial 'asked for'
}

@test "a trial bind of another address of a UDP port does no harm" {
	next_is 'bound(kind=UDP).close()' 'serve(listening(host="0.0.0.0", kind=UDP))'
	odd_swaps udp:8080
}

# The pause makes the search for closed lanes due just as the second bind comes.
@test "a trial bind does no harm when a busy pg-handoff notices its close late" {
	next_is 'trial = bound(kind=UDP)' 'gate("close")' 'trial.close()' 'time.sleep(0.2)' \
		'note("closed", os.getpid())' 'serve(listening(host="0.0.0.0", kind=UDP))'
	spawn pg-handoff -S ctl --settle 0 ./odd 2>log
	await test -e at.close
	await_state starting
	freeze "$pid"
	touch go.close
	await in_state "$(await_line closed)" '[SD]'
	kill -CONT "$pid"
	await_state serving
	swap 0 committed
	assert_equal "$(client get udp:8080)" 2
}

@test "a server that moves its listener to another address while it serves is followed" {
	next_is 'sock = listening(host="0.0.0.0" if GENERATION == 1 else "127.0.0.1")' 'sock.accept()' \
		'if GENERATION == 1: gate("move"); sock.close(); sock = listening()' 'serve(sock)'
	start_handoff --settle 0 ./odd
	touch go.move
	await serves 8080 1
	swap 0
	serves 8080 2
}

@test "a port that the server only tried is not asked of its successor" {
	next_is 'listening(9090).close()' 'serve(listening())'
	start_handoff --settle 0 ./odd
	next_is 'serve(listening())'
	swap 0
	await lanes_are 0 9090
}

@test "a port that the server only tried is closed, with no swap" {
	next_is 'listening(9090).close()' 'serve(listening())'
	start_handoff --ready-timeout 2s ./odd
	await lanes_are 0 9090
	serves 8080 1
}

@test "a server that does not set SO_REUSEADDR is swapped" {
	next_is 'sock = socket()' 'sock.bind(("", 8088))' 'sock.listen()' 'serve(sock)'
	odd_swaps 8088
}

@test "a server that clears SO_REUSEPORT between bind and listen is swapped" {
	next_is 'sock = bound()' 'sock.setsockopt(SOL_SOCKET, SO_REUSEPORT, 0)' 'sock.listen()' 'serve(sock)'
	odd_swaps 8080
}

@test "workers that each bind with SO_REUSEPORT all get connections" {
	next_is 'os.fork()' 'os.fork()' \
		'def answer(path): note("workers.%d" % GENERATION, os.getpid()); return reply()' \
		'serve(listening(options=[(SOL_SOCKET, SO_REUSEPORT)]), answer=answer)'
	odd_swaps 8080
	await sh -c 'client -c 8 -n 20 run 8080 && [ "$(sort -u workers.3 | wc -l)" -eq 4 ]'
}

@test "workers that each bind a UDP port with SO_REUSEPORT are swapped" {
	next_is 'os.fork()' 'os.fork()' 'serve(listening(kind=UDP, options=[(SOL_SOCKET, SO_REUSEPORT)]))'
	odd_swaps udp:8080
}

@test "a server that binds in one process and listens in others is swapped" {
	next_is 'sock = bound()' 'if os.fork() and os.fork(): os.wait()' 'sock.listen()' 'serve(sock)'
	odd_swaps 8080
}

@test "a server that listens in a thread is swapped" {
	next_is 'Thread(target=lambda: serve(listening())).start()' 'signal.pause()'
	odd_swaps 8080
}

@test "a server whose main thread has ended is swapped" {
	next_is 'start(listening())' 'ctypes.CDLL(None).pthread_exit(None)'
	odd_swaps 8080
}

@test "a server that listens twice gets its second backlog" {
	next_is 'sock = listening()' 'sock.listen(77)' 'serve(sock)'
	odd_swaps 8080
	await lanes_are 1
	assert_equal "$(ss -Hlnt 'sport = :8080' | awk '{ print $3 }')" 77
}

@test "a server that defers accepting until there is data is seen to be ready" {
	next_is 'serve(listening(options=[(IPPROTO_TCP, TCP_DEFER_ACCEPT)]))'
	odd_swaps 8080
}

@test "a server that closes its listener and binds anew keeps its users" {
	next_is 'sock = listening()' 'sock.accept()' 'sock.close()' 'serve(listening())'
	odd_swaps 8080
}

@test "a server that shuts its listener down when it is told to stop is swapped" {
	next_is 'sock = listening()' 'signal.signal(signal.SIGTERM, lambda *_: (sock.shutdown(SHUT_RDWR), time.sleep(0.2), os._exit(0)))' 'serve(sock)'
	odd_swaps 8080
}

@test "a successor that shuts its listener down takes none of the incumbent's users" {
	next_is 'serve(listening())'
	start_handoff --settle 0 --ready-timeout 2s ./odd
	load_on 8080
	next_is 'listening().shutdown(SHUT_RDWR)' 'signal.pause()'
	swap 3
	next_is 'serve(listening())'
	swap 0
	assert_no_request_lost
	assert_answered_by '1 3'
}

@test "the sockets of a server's own clients, and port 0, are left alone" {
	next_is 'others = [bound(0, kind=UDP), listening(0), bound(7000 + GENERATION)]' \
		'assert not any(each.getsockopt(SOL_SOCKET, SO_REUSEPORT) for each in others)' 'serve(listening())'
	odd_swaps 8080
}

@test "a UDP client that chooses its own port, as a resolver does, is not asked of the successor" {
	next_is 'query = bound(7000 + GENERATION, kind=UDP)' 'query.connect(("127.0.0.1", 5353))' 'serve(listening())'
	odd_swaps 8080
}

@test "a port that is opened long after the start is the server's own affair" {
	next_is 'start(listening())' 'gate("late")' 'serve(listening(9090))'
	start_handoff --settle 0 --ready-timeout 2s ./odd
	sleep 2.2
	touch go.late
	await serves 9090 1
	next_is 'serve(listening())'
	swap 0
	await lanes_are 0 9090
}

@test "a port in another network namespace is left alone" {
	need_root
	next_is 'serve(listening())'
	start_handoff --settle 0 sh -c 'unshare -n sh -c "ip link set lo up; reply bind 8080 inner & until client get 8080 >inner.$PG_GENERATION; do sleep 0.05; done; wait" & exec ./odd'
	swap 0
	await_text inner inner.2
	serves 8080 2
}
