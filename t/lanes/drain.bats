#!/usr/bin/env bats
# An incumbent is signalled once its connections have finished.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

serve_plainly() {
	next_is "serve(${socket:-listening()})"
	start_handoff --settle 0 "$@" ./odd
	first=$(query pid)
}

# Opens a connection that has had an answer, as descriptor $kept.
keep_alive() {
	exec {kept}<>/dev/tcp/127.0.0.1/8080
	ask_again
}

ask_again() {
	printf 'GET / HTTP/1.1\r\n\r\n' >&"$kept"
	assert_equal "$(timeout 20 head -n 4 <&"$kept" | tail -n 1)" 1
}

begin_long_request() {
	spawn client -u /long get 8080 >long.out 2>&1
	long=$pid
	await test -e at.long
}

@test "an incumbent with no connection is signalled at once" {
	serve_plainly --drain 1h -g 1h
	swap 0
	await_gone "$first"
}

# bats test_tags=vm
@test "--swap returns while the incumbent still has a request, which is then answered" {
	serve_plainly --drain 1h -g 1h
	begin_long_request
	swap 0
	serves 8080 2
	assert_alive "$first"
	touch go.long
	await_gone "$first"
	assert_equal "$(await_line long.out)" 1
}

@test "an incumbent on a port given with -l is left to finish its request" {
	socket='given()'
	serve_plainly -l 8080
	begin_long_request
	swap 0
	client -n 10 run 8080
	touch go.long
	assert_equal "$(await_line long.out)" 1
}

@test "an IPv4 request to a socket for both families is waited for" {
	socket='listening(host="::")'
	serve_plainly
	begin_long_request
	swap 0
	client -n 10 run 8080
	touch go.long
	assert_equal "$(await_line long.out)" 1
}

@test "connections that the incumbent has yet to accept are waited for" {
	serve_plainly --drain 1h -g 1h
	freeze "$first"
	spawn client -n 1 run 8080 bodies
	await not queued 0
	waiting=$pid
	swap 0
	kill -CONT "$first"
	wait "$waiting"
	assert_answered_by 1
	await_gone "$first"
}

@test "the successor's connections do not hold the incumbent up" {
	serve_plainly --drain 1h -g 1h --settle 2s
	begin_swap
	await_state settling
	begin_long_request
	end_swap 0
	await_gone "$first"
}

@test "a kept connection is served until its client closes it" {
	serve_plainly --drain 1h -g 1h
	keep_alive
	swap 0
	client -n 10 run 8080
	ask_again
	exec {kept}>&-
	await_gone "$first"
}

@test "an idle connection is waited for no longer than --drain" {
	serve_plainly --drain 300ms -g 1h
	keep_alive
	swap 0
	await_gone "$first"
}

@test "a connection that never sends is waited for no longer than --drain" {
	serve_plainly --drain 300ms -g 1h
	exec {kept}<>/dev/tcp/127.0.0.1/8080
	swap 0
	await_gone "$first"
}

@test "a connection that keeps bringing requests is waited for no longer than --drain" {
	serve_plainly --drain 300ms -g 1h
	load_on 8080 -k -c 1 -p 20000
	swap 0
	await_gone "$first"
	await_text 2 bodies
}

@test "a long request extends the wait beyond --drain" {
	serve_plainly --drain 100ms -g 1h
	begin_long_request
	swap 0
	sleep 1.5 # past --drain, and the second in which a quiet moment is sought
	assert_alive "$first"
	touch go.long
	assert_equal "$(await_line long.out)" 1
	await_gone "$first"
}

@test "a long download extends the wait beyond --drain" {
	next_is 'serve(listening(), answer=lambda path: b"x" * 30_000_000)'
	start_handoff --settle 0 --drain 100ms -g 1h ./odd
	exec {kept}<>/dev/tcp/127.0.0.1/8080
	printf 'GET / HTTP/1.0\r\n\r\n' >&"$kept"
	read -r -N 1 _ <&"$kept"
	swap 0
	sleep 1.5
	assert_equal "$(wc -c <&"$kept")" 29999999
}

@test "a long upload extends the wait beyond --drain" {
	serve_plainly --drain 300ms -g 1h
	exec {kept}<>/dev/tcp/127.0.0.1/8080
	printf 'GET / HTTP/1.0\r\n' >&"$kept"
	swap 0
	for _ in {1..20}; do
		printf 'More: yes\r\n' >&"$kept"
		sleep 0.1
	done
	printf '\r\n' >&"$kept"
	assert_equal "$(tail -n 1 <&"$kept")" 1
}

@test "a request that never ends is waited for no longer than --grace" {
	serve_plainly --drain 100ms -g 1s
	begin_long_request
	swap 0
	await_gone "$first"
}

@test "stopping pg-handoff ends an incumbent that is still draining" {
	serve_plainly --drain 1h -g 1h
	keep_alive
	swap 0
	assert_stops
}

@test "datagrams that the incumbent has yet to read are waited for" {
	socket='listening(kind=UDP)'
	serve_plainly
	freeze "$first"
	spawn client get udp:8080 >answer
	await sh -c 'ss -Hlnu "sport = :8080" | grep -qv "UNCONN 0 "'
	swap 0
	kill -CONT "$first"
	await_text 1 answer
}

@test "a datagram that the incumbent has read, and is slow to answer, is waited for" {
	next_is 'def slowly(path): gate("answer"); time.sleep(0.5); return reply()' \
		'serve(listening(kind=UDP), answer=slowly)'
	start_handoff --settle 0 ./odd
	first=$(query pid)
	spawn client get udp:8080 >answer
	await test -e at.answer
	swap 0
	touch go.answer
	await_gone "$first"
	assert_equal "$(<answer)" 1
}
