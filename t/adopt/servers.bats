#!/usr/bin/env bats
# Real servers take their sockets from pg-adopt, each in its own dialect.

load ../lib/common
load ../lib/fastcgi

setup() {
	cd "$BATS_TEST_TMPDIR" && cp -r "$TOP"/t/servers/* .
}

# Starts the server, and sees that it answers and then waits without spinning.
answers_and_rests() {
	spawn pg-shell-guard "${@:3}" 2>err
	await "$1" 8080 "$2" || fail "$(<err)"
	await not pgrep -x hello.cgi # it may outlive its answer
	members=$(pg-status -J "$pid" | jq '.jobs[0].members[].pid')
	for _ in {1..20}; do
		"$1" 8080 "$2"
	done
	for member in $members; do
		await in_state "$member" S
	done
	# shellcheck disable=SC2086
	before=$(wakeups $members)
	sleep 0.5
	# shellcheck disable=SC2086
	assert_alive $members && (($(wakeups $members) - before < 50))
}

@test "nginx takes its socket with --export nginx" {
	answers_and_rests serves nginx pg-adopt -l 8080 --export nginx nginx -p . -c nginx.conf
}

@test "lighttpd takes its socket from descriptor 3" {
	answers_and_rests serves lighttpd pg-adopt -l 8080 lighttpd -D -f lighttpd.conf
}

@test "node takes its socket with --export stdin" {
	answers_and_rests serves node pg-adopt -l 8080 --export stdin node app.js 0
}

@test "Starlet takes its socket with --export server-starter, and does not spin" {
	answers_and_rests serves psgi pg-adopt -l 8080 --export server-starter plackup -s Starlet --max-workers 2 app.psgi
}

@test "Starman takes its socket with --export server-starter, and waits in accept" {
	answers_and_rests serves psgi pg-adopt -l 8080 --export server-starter starman --workers 1 app.psgi
	# On a socket that does not block, it would sleep for a second between tries.
	await grep -qx inet_csk_accept "/proc/$(pgrep -f '^starman worker')/wchan"
}

@test "php-fpm takes its socket from FPM_SOCKETS, and keeps its workers" {
	answers_and_rests serves_fastcgi php pg-adopt -l 8080 env FPM_SOCKETS=127.0.0.1:8080=3 "$(php_fpm)" -FR -p "$PWD" -y php-fpm.conf
}

@test "php-cgi takes its socket with --export stdin" {
	answers_and_rests serves_fastcgi php pg-adopt -l 8080 --export stdin php-cgi
}

@test "fcgiwrap takes its socket with --export stdin" {
	SCRIPT=hello.cgi answers_and_rests serves_fastcgi cgi pg-adopt -l 8080 --export stdin fcgiwrap
}

@test "Server::Starter finds each socket in SERVER_STARTER_PORT" {
	run -0 pg-adopt -l 8001 -l unix:sock --export server-starter \
		perl -MServer::Starter=server_ports -e 'print "@{server_ports()}{qw(127.0.0.1:8001 sock)}"'
	assert_output '3 4'
}

@test "with --export stdin, SERVER_STARTER_PORT names descriptor 0" {
	run -0 pg-adopt -l 8080 --export stdin --export server-starter printenv SERVER_STARTER_PORT
	assert_output 127.0.0.1:8080=0
}
