#!/usr/bin/env bats
# The recipes in pg-tools.7, run as they are printed.

load ../lib/common
load ../lib/handoff

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	# Both leave a daemon.  The server listens on port 3000, or on what it is given.
	cat >server <<-'EOF'
		#!/bin/sh
		member daemon >daemon
		[ -n "$LISTEN_FDS" ] || set -- -l 3000
		exec pg-adopt "$@" reply poll "hello$PG_GENERATION"
	EOF
	cat >run-tests <<-'EOF'
		#!/bin/sh
		member daemon >leak 2>&1
		until [ -s leak ]; do sleep 0.01; done
		client get 3000 >answer 2>&1
		exit "${TESTS_STATUS:-0}"
	EOF
	chmod +x server run-tests
}

@test "a CI step that can leave nothing behind" {
	run -123 sh -c "$(recipe ci-step)"
	assert_output --partial "member daemon ($(<leak))"
	assert_clean
}

@test "a server kept for later steps" {
	sh -ec "$(recipe keep-server)" 3>&-
	serves 3000 hello
	sh -ec "$(recipe drop-server)"
	assert_clean
}

@test "wait for this server, test, tear down" {
	TESTS_STATUS=5 run -5 sh -c "$(recipe wait-and-test)" 3>&-
	assert_equal "$(<answer)" hello
	assert_gone "$(<daemon)"
	run -1 pg-status -q --port 3000
}

@test "the guard as make's SHELL" {
	recipe make >Makefile
	echo 'all: ; ./run-tests' >>Makefile
	run -0 make -s
	assert_output --partial "member daemon ($(<leak))"
	assert_clean
}

dies_with_its_caller() {
	spawn "$@"
	await serves 3000 hello
	assert_alive "$(await_line daemon)"
	kill -KILL "$pid"
	await_clean
}

@test "from Python's subprocess" {
	dies_with_its_caller /usr/bin/python3 -c "$(recipe python)"
}

@test "from node's child_process" {
	dies_with_its_caller node -e "$(recipe node-spawn)"
}

@test "free a port" {
	spawn ./server
	await serves 3000 hello
	sh -ec "$(recipe free-port); $(recipe free-port)"
	assert_gone "$pid"
	pg-adopt -l 3000 true
}

@test "a container's entry point" {
	need_namespaces
	mapfile -t entry < <(recipe entry-point | cut -d ' ' -f 2- | jq -r '.[]')
	spawn unshare -pf --mount-proc "${entry[@]}"
	await serves 3000 hello
	kill "$(pgrep -P "$pid")"
	wait "$pid"
	assert_clean
}

@test "a remote job that ends with its ssh connection" {
	need_namespaces
	[[ $(getent passwd "$EUID") != *nologin ]] || skip "this user cannot log in"
	mount -t tmpfs tmpfs /run && mkdir -m 755 /run/sshd
	ssh-keygen -qt ed25519 -N '' -f key
	spawn "$(command -v sshd)" -De -f /dev/null -h "$PWD/key" -o ListenAddress=127.0.0.1:2222 -o PidFile=none \
		-o StrictModes=no -o AuthorizedKeysFile="$PWD/key.pub" \
		-o ForceCommand="cd $PWD; PATH=$BUILD/bin:$BUILD/t:/usr/bin:/bin; eval \"\$SSH_ORIGINAL_COMMAND\"" 2>sshd.log
	pg-status -q --wait 20s "$pid" --port 2222
	mkfifo keyboard
	exec {keyboard}<>keyboard
	read -ra words <<<"$(recipe ssh)"
	spawn ssh -qF /dev/null -i key -p 2222 -o HostName=127.0.0.1 -o BatchMode=yes -o StrictHostKeyChecking=no \
		-o UserKnownHostsFile=/dev/null "${words[@]:1}" <keyboard
	await serves 3000 hello || fail "$(<sshd.log)"
	daemon=$(await_line daemon)
	kill -KILL "$pid"
	await_gone "$daemon"
	await not pg-status -q --port 3000
	exec {keyboard}>&-
}

@test "pg-handoff under a service manager's sockets" {
	unit=$(recipe service | sed "s|/srv/app/current|$PWD|; s|/run/app/||")
	read -ra start < <(sed -n 's/^ExecStart=//p' <<<"$unit")
	read -ra reload < <(sed -n 's/^ExecReload=//p' <<<"$unit")
	spawn /usr/bin/python3 -c 'import socket
manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
manager.bind("manager")
while b"READY" not in (told := manager.recv(99)): pass
print(told.decode())' >told
	await test -S manager
	spawn systemd-socket-activate -l 127.0.0.1:3000 -E NOTIFY_SOCKET="$PWD/manager" "${start[@]}" 2>log
	await serves 3000 hello1
	assert_equal "$(await_line told)" READY=1
	"${reload[@]}"
	await serves 3000 hello2
	kill "$pid"
	wait "$pid"
	assert_clean
}
