#!/usr/bin/env bats
# How a successor on a lane is found to be ready.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

# successor_is LINE OPTION...: a good server runs, and this one is to follow.
successor_is() {
	next_is "serve(${sockets:-listening()})"
	start_handoff --settle 0 "${@:2}" ./odd
	next_is "$1"
}

bad_successor_is() {
	successor_is "$@" --ready-timeout 2s
}

@test "--ready http: takes a redirection for an answer" {
	successor_is 'serve(listening(), answer=lambda path: reply(302 if path == "/up?a=1" else 404))' --ready 'http:/up?a=1'
	swap 0
}

@test "--ready http: waits for a successor that warms up" {
	successor_is 'tries = iter([503] * 3); serve(listening(), answer=lambda path: reply(next(tries, 200)))' --ready http:/up
	swap 0
	serves 8080 2
}

@test "--ready http: passes over an interim answer" {
	successor_is 'serve(listening(), answer=lambda path: b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + reply())' --ready http:/up
	swap 0
}

@test "--ready http: waits for an answer that is slow" {
	successor_is 'serve(listening(), answer=lambda path: time.sleep(1.5) or reply())' --ready http:/up
	swap 0
}

@test "a whole URL chooses the port of the health check" {
	sockets='listening(), listening(9090, "::1")'
	bad_successor_is 'start(listening()); serve(listening(9090, "::1"), answer=lambda path: reply(503))' --ready 'http://[::1]:9090/health'
	swap 3 '503 from /health'
}

@test "a URL may name localhost" {
	successor_is 'serve(listening())' --ready http://localhost:8080/up
	swap 0
}

@test "a URL that is not the server's proves nothing of it" {
	spawn reply bind 9090 other
	bad_successor_is 'serve(listening(), answer=lambda path: reply(500))' --ready http://127.0.0.1:9090/up
	swap 3 9090
}

@test "--ready http: finds the port that speaks HTTP among others" {
	next_is 'def mute(sock):' '  while True: sock.accept()[0].close()' 'Thread(target=mute, args=(listening(7070),)).start()' 'serve(listening())'
	options=(--ready http:/up)
	odd_swaps 8080
}

@test "a good answer on another port does not excuse an error on the first" {
	sockets='listening(), listening(9090)'
	bad_successor_is 'start(listening(), answer=lambda path: reply(500)); serve(listening(9090))' --ready http:/up
	swap 3 '500 from /up'
}

@test "an answer that is not HTTP is not shown raw" {
	bad_successor_is 'serve(listening(), answer=lambda path: b"\x1b[2J200 OK\r\n")' --ready http:/up
	swap 3 HTTP
	refute_output --partial $'\e'
}

@test "--ready http: on a port given with -l hears the successor alone" {
	sockets='given()'
	bad_successor_is 'serve(given(), answer=lambda path: reply(500))' -l 8080 --ready http:/up
	load_on 8080
	swap 3 '500 from /up'
	assert_no_request_lost
}

probe_reaches_the_successor() {
	next_is "serve($1)"
	start_handoff --settle 0 --ready "exec:timeout 5 client -c 1 -n 20 run '$2' heard.\$PG_GENERATION" "${@:3}" ./odd
	swap 0
	assert_equal "$(sort -u heard.2)" 2
}

# bats test_tags=vm,arm64
@test "an exec: probe's connections reach the successor alone" {
	probe_reaches_the_successor 'listening()' 8080
}

@test "an exec: probe's connections over IPv6 reach the successor alone" {
	probe_reaches_the_successor 'listening(host="::")' '[::1]:8080'
}

@test "an exec: probe's IPv4 connections from an IPv6 socket reach the successor alone" {
	probe_reaches_the_successor 'listening()' '[::ffff:127.0.0.1]:8080'
}

@test "an exec: probe's connections to a port given with -l reach the successor alone" {
	probe_reaches_the_successor 'given()' 8080 -l 8080
}

@test "an exec: probe's datagram that the incumbent answers is not enough" {
	sockets='listening(kind=UDP)'
	bad_successor_is 'sock = listening(kind=UDP); signal.pause()' \
		--ready "exec:/usr/bin/python3 -BSc 'from kit import *; s = socket(type=UDP); s.sendto(bytes(1), (\"127.0.0.1\", 8080)); s.recv(99)'"
	swap 3 'not seen to accept on udp:'
}

@test "an exec: probe is not run while only the incumbent could answer it" {
	bad_successor_is 'signal.pause()' --ready 'exec:client get 8080'
	swap 3 'does not listen on'
}

@test "auto waits until the successor accepts on every TCP port" {
	sockets='listening(), listening(9090)'
	bad_successor_is 'idle = listening(9090); serve(listening())'
	swap 3 9090
}

@test "auto is not fooled by a successor that only watches its socket" {
	sockets='given()'
	bad_successor_is 'import select; watch = select.epoll(); watch.register(3); signal.pause()' -l 8080
	swap 3 8080
}

@test "a server that binds no port is ready by the sign that it was asked for" {
	start_handoff --settle 0 --ready fd:9 sh -c 'echo >&9; exec sleep 300'
	swap 0
}

@test "a URL that cannot be probed is refused, with the cause" {
	assert_error 125 http:// pg-handoff --ready https://localhost/up true
	assert_error 125 --ready pg-handoff --ready $'http:/a\r\nb' true
	assert_error 125 --ready pg-handoff --ready http://localhost:99999/ true
}

@test "a metrics port that answers any path does not pass a release whose main port has broken" {
	next_is 'serve(listening(), listening(9090))'
	start_handoff --settle 0 --ready http:/up --ready-timeout 2s ./odd
	next_is 'start(listening(), answer=lambda path: reply(404))' 'serve(listening(9090))'
	swap 3 '404 from /up on 127.0.0.1:8080'
}

@test "a rollback gives the answer that counted, not that of a port which does not know the path" {
	next_is 'start(listening(2019), answer=lambda path: reply(404))' 'serve(listening())'
	start_handoff --settle 0 --ready http:/up --ready-timeout 2s ./odd
	await serves 8080 1
	# The time runs out while the second request to the main port is under way.
	next_is 'start(listening(2019), answer=lambda path: reply(404))' 'answers = [reply(500)]' \
		'serve(listening(), answer=lambda path: answers.pop() if answers else gate("again"))'
	swap 3 '500 from /up on 127.0.0.1:8080'
}

@test "an exec: probe that never reaches the successor does not pass one that hangs" {
	next_is 'serve(listening())'
	start_handoff --settle 0 --ready exec:true --ready-timeout 2s ./odd
	await serves 8080 1
	next_is 'sock = listening()' 'signal.pause()'
	swap 3 'not seen to accept'
}
