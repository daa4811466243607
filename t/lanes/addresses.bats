#!/usr/bin/env bats
# The addresses that a server may bind for itself.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

@test "a server on IPv6 alone is swapped" {
	next_is 'serve(listening(host="::1"))'
	odd_swaps '[::1]:8080'
}

@test "a server with one socket for IPv4 and IPv6 is swapped for both" {
	next_is 'serve(listening(host="::"))'
	odd_swaps 8080 '[::1]:8080'
}

@test "a server with a socket each for IPv4 and IPv6 is swapped for both" {
	next_is 'serve(listening(host="0.0.0.0"), listening(host="::", options=[(IPPROTO_IPV6, IPV6_V6ONLY)]))'
	odd_swaps 8080 '[::1]:8080'
}

@test "a server on an IPv4 address in IPv6 form, as Java binds it, is swapped" {
	next_is 'serve(listening(host="::ffff:127.0.0.1"))'
	odd_swaps 8080
}

@test "a server on several ports and addresses is swapped on all" {
	next_is 'serve(listening(8080), listening(9090), listening(8080, "127.0.0.2"))'
	odd_swaps 8080 9090 127.0.0.2:8080
}

@test "a server on the address of a network interface is swapped" {
	need_namespaces
	ip address add 192.0.2.1/32 dev lo
	next_is 'serve(listening(host="192.0.2.1"))'
	odd_swaps 192.0.2.1:8080
}

@test "a server with TCP and UDP on one port is swapped on both" {
	next_is 'serve(listening(), listening(kind=UDP))'
	odd_swaps 8080 udp:8080
}

@test "a UDP server on IPv6 is swapped" {
	next_is 'serve(listening(host="::1", kind=UDP))'
	odd_swaps 'udp:[::1]:8080'
}

@test "a successor that leaves out a port is rolled back, and the port is named" {
	next_is 'serve(listening(8080), listening(9090))'
	start_handoff --ready-timeout 2s ./odd
	await serves 9090 1
	next_is 'serve(listening(8080))'
	swap 3
	assert_output --regexp 'does not listen on [0-9.:]*9090'
	serves 8080 1
	serves 9090 1
}

@test "a successor may add a port" {
	next_is 'serve(listening(8080))'
	start_handoff --settle 0 ./odd
	next_is 'serve(listening(9090), listening(8080))'
	swap 0
	serves 8080 2
	serves 9090 2
}

@test "a port that only a rejected successor had is closed" {
	next_is 'serve(listening(8080))'
	start_handoff ./odd
	next_is 'sock = listening(9090)' 'sys.exit(1)'
	swap 3 'exited with status 1'
	await lanes_are 0 9090
}

@test "a successor that moves to a narrower address of the port takes no user before it is ready" {
	next_is 'serve(listening(host="0.0.0.0"))'
	start_handoff --ready http:/ --ready-timeout 2s ./odd
	load_on 8080
	next_is 'serve(listening(host="127.0.0.1"), answer=lambda path: reply(500))'
	swap 3 'it asked for 127.0.0.1:8080, where the last release had 0.0.0.0:8080'
	assert_no_request_lost
	assert_answered_by 1
}

@test "a successor that changes IPV6_V6ONLY takes no user" {
	next_is 'serve(listening(host="::"))'
	start_handoff --ready-timeout 2s ./odd
	load_on '[::1]:8080'
	next_is 'serve(listening(host="::", options=[(IPPROTO_IPV6, IPV6_V6ONLY)]))'
	swap 3 IPV6_V6ONLY
	assert_no_request_lost
	assert_answered_by 1
}

@test "under --exclusive, a server that is bound to one interface stays so" {
	next_is 'sock = socket()' 'sock.setsockopt(SOL_SOCKET, SO_BINDTODEVICE, b"lo")' 'sock.bind(("", 8089))' 'sock.listen()' 'serve(sock)'
	options=(--exclusive)
	odd_swaps 8089
	assert_regex "$(ss -Hlnt 'sport = :8089')" '%lo:8089'
}

@test "a port that another program has is refused to the server, as without pg-handoff" {
	spawn reply bind 8080 other
	await serves 8080 other
	run -1 pg-handoff reply bind 8080 ours
	assert_output --partial 'Address already in use'
	serves 8080 other
}

@test "a second pg-handoff takes nothing from the first" {
	start_handoff --settle 0 sh -c 'exec reply bind 8080 $PG_GENERATION'
	swap 0
	run -1 timeout 20 pg-handoff reply bind 8080 second
	assert_output --partial 'Address already in use'
	serves 8080 2
}

@test "a second pg-handoff takes no UDP port from the first" {
	start_handoff --settle 0 sh -c 'exec reply bind udp:8080 $PG_GENERATION'
	swap 0
	run -1 timeout 20 pg-handoff reply bind udp:8080 second
	assert_output --partial 'Address already in use'
	run -1 timeout 20 pg-handoff reply bind udp:0.0.0.0:8080 second
	assert_output --partial 'Address already in use'
	serves udp:8080 2
}

@test "a swap is refused while another program has joined the port" {
	next_is 'serve(listening(options=[(SOL_SOCKET, SO_REUSEPORT)]))'
	start_handoff ./odd
	spawn ./odd
	await lanes_are 2
	swap 4 8080
	kill "$pid"
	await lanes_are 1
	swap 0
	serves 8080 2
}
