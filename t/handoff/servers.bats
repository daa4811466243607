#!/usr/bin/env bats
# Real servers, started by the recipes in the manual, swapped under load.

load ../lib/common
load ../lib/handoff

swaps_under_load() {
	local server=$1 address=$2 old
	cp "$TOP"/t/servers/* .
	sed -i "s|127.0.0.1:8080|$address|" nginx.conf
	[[ $address != unix:* ]] || sed -i "s|127.0.0.1|${address#unix:}|" lighttpd.conf
	spawn sh -c "exec $(recipe "$server" | sed "s|127.0.0.1:8080|$address --settle 50ms|")" 2>log
	handoff=$pid
	await_state serving

	# A request that the first generation has accepted stays open throughout.
	mkfifo finish
	exec {finish}<>finish
	spawn client slow "$address" <finish >slow.out
	slow=$pid
	await_text waiting slow.out
	start_load "$address"
	first=$(query pid)
	old=$(pg-status -J "$handoff" | jq '.jobs[0].members[1:][].pid')
	for generation in 2 3 4 5; do
		run -0 ask --swap
		assert_output --regexp "^committed: generation $generation "
		more_load
	done
	assert_alive "$first"
	echo >&"$finish"
	wait "$slow"
	assert_equal "$(tail -n 1 slow.out)" "$server"
	await drained
	assert_no_request_lost
	assert_equal "$(sort -u bodies)" "$server"
	# shellcheck disable=SC2086
	assert_gone $old
	assert_jobs "$server.5"
	kill "$handoff"
	wait "$handoff"
	assert_clean
	[[ ! -e ctl && ! -e sock ]]
}

# holds_socket PID STATE: the process has our Unix socket open, in that state.
holds_socket() {
	[[ $(ss -Hxp state "$2" src "$PWD/sock") == *"pid=$1,"* ]]
}

lacks_socket() {
	! holds_socket "$@"
}

@test "nginx swaps under load over TCP, and loses no request" {
	swaps_under_load nginx 127.0.0.1:8080
}

@test "nginx swaps under load over a Unix socket, and loses no request" {
	swaps_under_load nginx "unix:$PWD/sock"
}

@test "lighttpd swaps under load over TCP, and loses no request" {
	swaps_under_load lighttpd 127.0.0.1:8080
}

@test "lighttpd swaps under load over a Unix socket, and loses no request" {
	swaps_under_load lighttpd "unix:$PWD/sock"
}

@test "gunicorn swaps under load over TCP, and loses no request" {
	swaps_under_load gunicorn 127.0.0.1:8080
}

@test "gunicorn swaps under load over a Unix socket, and loses no request" {
	swaps_under_load gunicorn "unix:$PWD/sock"
}

@test "node swaps under load over TCP, and loses no request" {
	swaps_under_load node 127.0.0.1:8080
}

@test "node swaps under load over a Unix socket, and loses no request" {
	swaps_under_load node "unix:$PWD/sock"
}

@test "node, told to stop, answers on a connection that it has accepted but that has yet to ask" {
	cp "$TOP/t/servers/app.js" .
	spawn sh -c "exec $(recipe node | sed "s|127.0.0.1:8080|unix:$PWD/sock --settle 0|")" 2>log
	await_state serving
	first=$(query pid)
	mkfifo ask
	exec {ask}<>ask
	spawn python3 -c 'import socket
s = socket.socket(socket.AF_UNIX)
s.connect("sock")
input()
s.sendall(b"GET / HTTP/1.0\r\n\r\n")
print(s.makefile().read())' <ask >answer
	asker=$pid
	await holds_socket "$first" established
	await holds_socket "$first" listening
	run -0 ask --swap
	await lacks_socket "$first" listening
	echo >&"$ask"
	wait "$asker"
	grep -qx node answer
	await drained
}

@test "a UDP server swaps under load, and loses no request" {
	start_handoff -l udp:8080 --settle 0 sh -c 'exec reply poll $PG_GENERATION'
	start_load udp:8080
	for _ in {1..5}; do
		ask --swap
	done
	await_text '^6$' bodies
	assert_no_request_lost
}

@test "gunicorn that says READY=1 and then fails to load is rolled back" {
	cp "$TOP/t/servers/app.py" .
	start_handoff -l 8080 --settle 0 gunicorn app:app
	start_load 8080
	touch broken
	run -3 ask --swap
	assert_output --regexp 'rolled back: generation 2 exited with status [13]; generation 1 '
	assert_jobs gunicorn.1
	assert_no_request_lost
}

@test "nginx with a broken configuration is rolled back" {
	cp "$TOP/t/servers/nginx.conf" .
	spawn sh -c "exec $(recipe nginx)" 2>log
	await_state serving
	start_load 8080
	echo nonsense >>nginx.conf
	run -3 ask --swap -J
	assert_json '.outcome == "rolled-back" and .generation == 1 and .reason == "generation 2 exited with status 1"'
	assert_no_request_lost
}
