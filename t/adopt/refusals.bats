#!/usr/bin/env bats
# What pg-adopt refuses to start a server with, and --check.

load ../lib/common

# with_slot KIND COMMAND...: runs it with that at descriptor 3, and proves
# afterwards that the descriptor is as it was.
with_slot() {
	/usr/bin/python3 -c '
import fcntl, os, socket, subprocess, sys
ends = socket.socketpair()
keep = {"file": lambda: open("/dev/null"), "pipe": lambda: open(os.pipe()[0]), "connected": lambda: ends[0],
    "unlistened": socket.socket, "unbound": lambda: socket.socket(type=socket.SOCK_DGRAM)}[sys.argv[1]]()
fd = fcntl.fcntl(keep, fcntl.F_DUPFD, 20)
state = lambda: (open("/proc/self/fdinfo/%d" % fd).read(), subprocess.check_output(["ss", "-Htuln"]))
before = state()
status = subprocess.call(sys.argv[2:], close_fds=False, preexec_fn=lambda: os.dup2(fd, 3))
assert state() == before
sys.exit(status)' "$@" 3>&- 4>&-
}

@test "each kind of bad descriptor is named with its reason, and left as it was" {
	export LISTEN_FDS=1 LISTEN_FDNAMES=web
	while IFS='|' read -r kind reason; do
		assert_error 125 "descriptor 3 (web) is $reason" with_slot "$kind" pg-adopt --nonblocking --backlog 5 touch ran
	done <<-EOF
		file|a file, not a socket
		pipe|a pipe, not a socket
		connected|a connected socket
		unlistened|a socket that is not listening
		unbound|a datagram socket that is not bound
	EOF
	[ ! -e ran ]
}

@test "a closed descriptor is reported before a new socket can take its number" {
	assert_error 125 'descriptor 3 (unknown) is closed' sh -c 'LISTEN_FDS=1 pg-adopt -l unix:sock touch ran 3>&-'
	[[ ! -e ran && ! -e sock ]]
}

@test "LISTEN_ variables that make no sense are refused, each with its reason" {
	export LISTEN_FDS=1 LISTEN_FDNAMES=web
	assert_error 125 'LISTEN_PID names another process, 1' env LISTEN_PID=1 pg-adopt touch ran
	assert_error 125 'which is no pid' env LISTEN_PID=me pg-adopt touch ran
	for count in -1 1001 4294967297 two ''; do
		assert_error 125 "LISTEN_FDS is '$count'" env LISTEN_FDS="$count" pg-adopt touch ran
	done
	assert_error 125 'too few names' env LISTEN_FDS=2 pg-adopt touch ran
	assert_error 125 'too many names' env LISTEN_FDNAMES=a:b pg-adopt touch ran
	[ ! -e ran ]
}

@test "with no socket at all, the command is not started" {
	assert_error 125 'no listener was inherited' pg-adopt touch ran
	[ ! -e ran ]
}

@test "--check -J gives a verdict for each descriptor, good or bad" {
	run -125 --separate-stderr pg-adopt -l good=8080 sh -c 'LISTEN_FDS=2 LISTEN_FDNAMES=good:bad exec pg-adopt --check -J 4</dev/null'
	assert_json '.ok == false and [.slots[] | .fd, .name, .address, .reason] ==
		[3, "good", "127.0.0.1:8080", null, 4, "bad", null, "a file, not a socket"]'
}

@test "--check binds a Unix path and leaves no file" {
	run -0 pg-adopt -l unix:sock --check
	assert_output '3 unknown unix:sock ok: bound'
	[ ! -e sock ]
}

@test "bad options and addresses get one line, and nothing is bound" {
	while IFS='|' read -r expected words; do
		read -ra options <<<"$words"
		assert_error 125 "$expected" pg-adopt -l unix:sock "${options[@]}" touch ran
	done <<-EOF
		a path, or @NAME|-l unix:
		a port from 0 to 65535|-l 65536
		expected PORT, HOST:PORT|-l http://localhost:80
		expected PORT, HOST:PORT|-l ::1:80
		expected PORT, HOST:PORT|-l /run/sock
		0.0.0.0 for all|-l :80
		four numbers|-l 127.1:80
		an IPv6 address|-l [nowhere]:80
		printable ASCII|-l =80
		each address only once|-l 80 -l 127.0.0.1:80
		nginx, server-starter or stdin|--export apache
		octal permissions|--mode 999
		bad --backlog|--backlog 0
		no socket is named 'wbe'|-l web=80 --only wbe
		takes one socket|-l 80 --export stdin
		goes with --check|-J
		cannot listen on unix:no/such|-l unix:no/such
	EOF
	[[ ! -e ran && ! -e sock ]]
}
