#!/usr/bin/env bats
# Who reaches which generation, and when.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

# The successor accepts at once, but is ready only when the test says so.
is_unseen_until_ready() {
	next_is "start($1)" 'if GENERATION > 1: gate("ready")' 'os.write(9, b"\n")' 'signal.pause()'
	start_handoff --settle 0 --ready fd:9 --ready-timeout 2m "${@:3}" ./odd
	load_on "$2"
	begin_swap
	await test -e at.ready
	client -n 20 run "$2" bodies
	assert_answered_by 1
	touch go.ready
	end_swap 0
	client -n 20 run "$2" after
	assert_equal "$(sort -u after)" 2
	assert_no_request_lost
}

# bats test_tags=vm,arm64
@test "users reach a successor only once it is ready, and then reach it alone" {
	is_unseen_until_ready 'listening()' 8080
}

@test "users of a UDP port that the server binds reach a successor only once it is ready" {
	is_unseen_until_ready 'listening(kind=UDP)' udp:8080
}

@test "users of a TCP port given with -l reach a successor only once it is ready" {
	is_unseen_until_ready 'given()' 8080 -l 8080
}

@test "users of a UDP port given with -l reach a successor only once it is ready" {
	is_unseen_until_ready 'given()' udp:8080 -l udp:8080
}

# bats test_tags=vm,arm64
@test "users go back to the incumbent when the successor dies while it settles" {
	start_handoff --settle 5s sh -c 'echo $$ >pid; exec reply bind 8080 $PG_GENERATION'
	begin_swap
	await_state settling
	serves 8080 2
	kill -KILL "$(<pid)"
	end_swap 3
	client -n 20 run 8080 bodies
	assert_answered_by 1
	await lanes_are 1
}

# bats test_tags=core
@test "no user of a port given with -l reaches the incumbent once --swap has returned" {
	start_handoff --settle 0 -l 8080 sh -c 'exec reply poll $PG_GENERATION'
	exec {kept}<>/dev/tcp/127.0.0.1/8080
	swap 0
	client -n 20 run 8080 bodies
	assert_answered_by 2
}

@test "older generations may end in any order, and users stay with the newest" {
	next_is 'signal.signal(signal.SIGTERM, lambda *_: (gate(str(GENERATION)), os._exit(0)))' 'serve(listening())'
	start_handoff --settle 0 ./odd
	load_on 8080
	for _ in 2 3 4 5; do
		swap 0
	done
	for generation in 2 1 4 3; do
		await test -e at.$generation
		touch go.$generation
		await not pg-status -q odd.$generation
		client -n 10 run 8080 after
	done
	assert_equal "$(sort -u after)" 5
	swap 0
	touch go.5
	await one_job
	swap 0
	touch go.6
	await lanes_are 1
	assert_no_request_lost
}

# bats test_tags=vm
@test "with --respawn, connections wait for the server that replaces a crashed one" {
	next_is 'if GENERATION == 2: gate("bind")' 'serve(listening())'
	start_handoff --respawn --settle 0 ./odd
	kill -KILL "$(query pid)"
	await test -e at.bind
	spawn client -n 1 run 8080 bodies
	await queued 3
	touch go.bind
	wait "$pid"
	assert_answered_by 2
	await_state serving
	swap 0
	serves 8080 3
}

# The incumbent dies when its successor already has a lane, and users come.
users_queue_during_swap() {
	next_is 'sock = listening()' 'if GENERATION == 2: gate("ready")' 'serve(sock)'
	start_handoff --settle 0 --ready-timeout 2m ./odd
	begin_swap
	await test -e at.ready
	kill_server
	spawn client -n 1 run 8080 bodies
	await queued 4
}

@test "users who queue for an incumbent that died during a swap get the new release" {
	users_queue_during_swap
	touch go.ready
	wait "$pid"
	end_swap 0
	assert_answered_by 3
	await one_job
	await lanes_are 1
}

@test "users who queue for an incumbent that died during a failed swap get the old release" {
	users_queue_during_swap
	pg-destroy -qf odd.2
	wait "$pid"
	end_swap 3
	assert_answered_by 3
}

@test "a first generation has up to a second to open its other ports before it is said to serve" {
	next_is 'note("opened", time.time_ns() // 1000)' 'serve(listening())'
	start_handoff --settle 1h ./odd
	((${EPOCHREALTIME/./} - $(<opened) >= 999000))
}

@test "with --respawn, datagrams wait for the server that replaces a crashed one" {
	next_is 'if GENERATION == 2: gate("bind")' 'serve(listening(kind=UDP))'
	start_handoff --respawn ./odd
	kill -KILL "$(query pid)"
	await test -e at.bind
	spawn client get udp:8080 >answer
	await sh -c 'ss -Hlnu "sport = :8080" | grep -qv "UNCONN 0 "'
	touch go.bind
	await_text 2 answer
}

@test "with --exclusive, a server with no TERM handler loses no request" {
	next_is 'import fcntl' 'fcntl.flock(lock := open("lock", "w"), fcntl.LOCK_EX | fcntl.LOCK_NB)' 'serve(listening(), listening(9090, "::1"))'
	options=(--exclusive)
	odd_swaps 8080 '[::1]:9090'
}

@test "a socket that takes the place of the server's own keeps its flags" {
	next_is 'sock = bound()' 'odd = GENERATION % 2 == 1' 'sock.setblocking(odd)' 'sock.set_inheritable(odd)' 'sock.listen()' \
		'assert os.get_blocking(sock.fileno()) == sock.get_inheritable() == odd' 'sock.setblocking(True)' 'serve(sock)'
	options=(--exclusive)
	odd_swaps 8080
}

@test "with --exclusive, a server that binds in one process and listens in others is swapped" {
	next_is 'sock = bound()' 'if os.fork() and os.fork(): os.wait()' 'sock.listen()' 'serve(sock)'
	options=(--exclusive)
	odd_swaps 8080
}

@test "swaps leave no descriptor and no lane behind" {
	start_handoff --settle 0 sh -c 'exec reply bind 8080 $PG_GENERATION'
	load_on 8080 -c 8
	swap 0
	await drained
	before=$(find "/proc/$handoff/fd" -type l | wc -l)
	for _ in {1..15}; do
		swap 0
	done
	assert_no_request_lost
	await drained
	swap 0
	await drained
	await lanes_are 1
	await sh -c '[ "$(find "/proc/$1/fd" -type l | wc -l)" -le "$2" ]' - "$handoff" "$before"
}

@test "pg-handoff is not woken by requests, nor while idle" {
	start_handoff --settle 0 --ready-timeout 2s --probation 0 reply bind 8080 hello
	swap 0
	await drained
	load_on 8080
	sleep 2.2 # it looks once more at the ports, when --ready-timeout has passed
	assert_idle "$handoff"
	assert_no_request_lost
}

@test "--query lists the ports that the server has bound" {
	next_is 'serve(listening(), listening(5353, kind=UDP))'
	start_handoff ./odd
	run -0 ask --query -J
	assert_json '.listens | sort == ["127.0.0.1:8080", "udp:127.0.0.1:5353"]'
}
