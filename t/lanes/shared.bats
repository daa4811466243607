#!/usr/bin/env bats
# Readiness on a socket that the generations share.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

# successor_is LINE OPTION...: a good server has the socket, and this is to follow.
successor_is() {
	next_is 'serve(*map(given, range(3, 3 + int(os.environ["LISTEN_FDS"]))))'
	start_handoff --settle 0 -l unix:sock "${@:2}" ./odd
	next_is "$1"
}

bad_successor_is() {
	successor_is "$@" --ready-timeout 2s
}

@test "on a Unix socket, the incumbent's HTTP answer does not count for the successor" {
	bad_successor_is 'signal.pause()' --ready http:/up
	swap 3 'not ready'
}

@test "on a Unix socket, a successor that answers 500 is rolled back" {
	bad_successor_is 'serve(given(), answer=lambda path: reply(500))' --ready http:/up
	swap 3 '500 from /up'
}

@test "on a Unix socket, the successor's own HTTP answer counts" {
	successor_is 'serve(given())' --ready http:/up
	swap 0
}

# The port is bound before pg-handoff starts.
inherited() {
	spawn pg-adopt -l 8080 pg-handoff -S ctl --settle 0 "$@" 2>log
	await_state serving
}

@test "on an inherited port, the incumbent's HTTP answer does not count for the successor" {
	next_is 'serve(given())'
	inherited --ready http:/up --ready-timeout 2s ./odd
	next_is 'signal.pause()'
	swap 3 'not ready'
}

@test "on an inherited port, the answer of a successor that closes at once counts" {
	inherited --ready http:/up sh -c 'exec reply accept $PG_GENERATION'
	swap 0
	await drained
	serves 8080 2
}

@test "on an inherited port, a successor is asked only once it is known to have the connection" {
	next_is 'serve(given())'
	inherited --ready http:/up ./odd
	next_is 'sock = given()' 'while True:' '    peer = sock.accept()[0]' \
		'    peer.recv(1024) and peer.sendall(reply())' '    peer.close()'
	# pg-handoff is then always slower to look than the server is to answer.
	spawn strace -qq -o /dev/null -e trace=socket -e inject=socket:delay_enter=50ms -p "$(pgrep -ox pg-handoff)"
	await grep -q '^TracerPid:.[1-9]' "/proc/$(pgrep -ox pg-handoff)/status"
	swap 0
}

@test "on an inherited port, a successor that defers accepting is asked too" {
	next_is 'sock = given()' 'sock.setsockopt(IPPROTO_TCP, TCP_DEFER_ACCEPT, 600)' 'serve(sock)'
	inherited --ready http:/up ./odd
	swap 0
}

@test "on a shared socket, an exec: probe that the incumbent answers is not enough" {
	bad_successor_is 'signal.pause()' --ready 'exec:client get unix:sock'
	swap 3 'not ready'
}

@test "on a shared socket, an exec: probe counts once the successor accepts too" {
	successor_is 'serve(given())' --ready 'exec:client get unix:sock'
	swap 0
}

@test "auto needs every shared socket to be accepted on" {
	bad_successor_is 'serve(given(3))' -l unix:second
	swap 3 second
}

@test "auto needs both a lane and a shared socket to be accepted on" {
	bad_successor_is 'serve(given(4))' -l 8080
	swap 3 sock
	next_is 'serve(given(3))'
	swap 3 8080
}
