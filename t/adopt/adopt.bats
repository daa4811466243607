#!/usr/bin/env bats
# pg-adopt checks or binds sockets, and real servers take them.

load ../lib/common

# Prints "FD ADDRESS NONBLOCKING" for each socket that it was given, and the names.
report=(/usr/bin/python3 -c '
import os, socket
assert os.environ["LISTEN_PID"] == str(os.getpid())
count = int(os.environ["LISTEN_FDS"])
for fd in range(3, 3 + count):
    blocking = os.get_blocking(fd)
    sock = socket.socket(fileno=fd)
    name = sock.getsockname()
    print(fd, name if type(name) is str else name[1], not blocking)
    sock.detach()
print(os.environ["LISTEN_FDNAMES"])')

# bats test_tags=core
@test "it binds each form of address, and execs with the same pid" {
	spawn pg-adopt -l web=8080 -l '[::]:8081' -l 0.0.0.0:8081 -l localhost:8082 -l ' UDP:*:8083' \
		-l unix:sock -l ctl=unix:@name member hold >out
	assert_equal "$(await_line out)" "$pid"
	assert_equal "$(pg-status -H -o listen "$pid" | head -n 1)" \
		'127.0.0.1:8080,0.0.0.0:8081,[::]:8081,127.0.0.1:8082,udp:0.0.0.0:8083,unix:@name,unix:sock'
	grep -qzx 'LISTEN_FDNAMES=web:unknown:unknown:unknown:unknown:unknown:ctl' "/proc/$pid/environ"
	assert_equal "$(find "/proc/$pid/fd" -lname 'socket:*' -printf '%f ')" '3 4 5 6 7 8 9 '
}

# bats test_tags=core
@test "an inherited socket is used, kept in order, renamed and picked" {
	run -0 pg-adopt -l a=8001 -l b=8002 pg-adopt -l c=8003 "${report[@]}"
	assert_equal "${lines[*]}" '3 8001 True 4 8002 True 5 8003 True a:b:c'
	run -0 pg-adopt -l b=8002 pg-adopt -l a=8001 -l new=8002 "${report[@]}"
	assert_equal "${lines[*]}" '3 8001 True 4 8002 True a:new'
	run -0 pg-adopt -l a=8001 -l b=8002 -l c=8003 pg-adopt --only c --only b "${report[@]}"
	assert_equal "${lines[*]}" '3 8002 True 4 8003 True b:c'
	run -0 pg-adopt -l unix:sock pg-adopt -l "unix:$PWD/sock" "${report[@]}"
	assert_equal "${lines[*]}" '3 sock True unknown'
}

@test "O_NONBLOCK and the backlog change only on request" {
	run -0 pg-adopt --blocking -l 8001 pg-adopt -l 8002 "${report[@]}"
	assert_equal "${lines[*]:0:2}" '3 8001 False 4 8002 True'
	run -0 pg-adopt --blocking -l 8001 pg-adopt --nonblocking "${report[@]}"
	assert_line '3 8001 True'
	run -0 pg-adopt --backlog 7 -l 8001 pg-adopt ss -Hltn
	assert_output --regexp '^LISTEN +0 +7 '
	run -0 pg-adopt -l 8001 pg-adopt --backlog 9 ss -Hltn
	assert_output --regexp '^LISTEN +0 +9 '
}

@test "systemd-socket-activate's sockets reach gunicorn" {
	cp "$TOP/t/servers/app.py" .
	spawn systemd-socket-activate -l 127.0.0.1:8079 -l 127.0.0.1:8080 --fdname=other:web \
		pg-adopt --only web gunicorn app:app 2>err
	await serves 8080 gunicorn
	run -1 pg-status -q --port 8079
}

@test "each dialect reaches a real consumer" {
	cp "$TOP"/t/servers/* .
	spawn pg-adopt -l 8080 --export nginx nginx -p . -c nginx.conf
	await serves 8080 nginx
	sed -i s/8080/8081/ lighttpd.conf
	spawn pg-adopt -l 8081 lighttpd -D -f lighttpd.conf 2>err
	await serves 8081 lighttpd
	spawn pg-adopt -l 8082 --export stdin node app.js 0
	await serves 8082 node
	spawn pg-adopt -l 8084 -l 8083 --blocking --export server-starter perl -MServer::Starter=server_ports -e '
		open my $listener, "+<&=", server_ports()->{"127.0.0.1:8083"} or die;
		while (accept my $client, $listener) { sysread $client, $_, 999; print $client "HTTP/1.0 200 OK\r\n\r\nperl\n" }'
	await serves 8083 perl
}

@test "--from takes a running server's listeners, and no other socket" {
	spawn pg-adopt -l 8080 -l udp:8081 -l unix:sock bash -c 'exec 7</dev/tcp/127.0.0.1/8080 8</dev/udp/127.0.0.1/9 9<&3 member hold' >out
	old=$(await_line out)
	run -0 pg-adopt --from "$old" --check
	assert_equal "${lines[*]}" '3 unknown 127.0.0.1:8080 ok: taken 4 unknown udp:127.0.0.1:8081 ok: taken 5 unknown unix:sock ok: taken'
	spawn pg-adopt --from "$old" -l web=unix:sock --only web reply poll new
	await serves unix:sock new
	kill "$old"
	await_gone "$old"
	serves unix:sock new
	assert_error 125 'No such process' pg-adopt --from 999999 true
	assert_error 125 'listens on nothing' pg-adopt --from $$ true
	assert_error 125 'right to trace' deny EPERM pg-adopt --from "$pid" true
}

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

@test "each bad slot is named with its reason, and left as it was" {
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
	assert_error 125 'descriptor 3 (web) is closed' sh -c 'pg-adopt -l unix:sock touch ran 3>&-'
	assert_error 125 'LISTEN_PID names another process, 1' env LISTEN_PID=1 pg-adopt touch ran
	assert_error 125 'which is no pid' env LISTEN_PID=me pg-adopt touch ran
	for count in -1 1001 4294967297 two ''; do
		assert_error 125 "LISTEN_FDS is '$count'" env LISTEN_FDS="$count" pg-adopt touch ran
	done
	assert_error 125 'too few names' env LISTEN_FDS=2 pg-adopt touch ran
	assert_error 125 'too many names' env LISTEN_FDNAMES=a:b pg-adopt touch ran
	assert_error 125 'no listener was inherited' env -u LISTEN_FDS pg-adopt touch ran
	[[ ! -e ran && ! -e sock ]]
}

@test "--check gives a verdict for each slot, and leaves no file" {
	run -125 --separate-stderr pg-adopt -l good=8080 sh -c 'LISTEN_FDS=2 LISTEN_FDNAMES=good:bad exec pg-adopt --check -J 4</dev/null'
	assert_json '.ok == false and [.slots[] | .fd, .name, .address, .reason] ==
		[3, "good", "127.0.0.1:8080", null, 4, "bad", null, "a file, not a socket"]'
	run -0 pg-adopt -l unix:sock --check
	assert_output '3 unknown unix:sock ok: bound'
	[ ! -e sock ]
}

# bats test_tags=core
@test "a Unix path: stale is replaced; live, a file or a link is not" {
	start_job live 'pg-adopt -l unix:sock member touchy'
	inode=$(stat -c %i sock)
	assert_error 125 'another process is listening' pg-adopt -l unix:sock true
	assert_equal "$(stat -c %i sock)" "$inode"
	assert_idle "$member"
	pg-destroy -q live
	run -0 pg-adopt -l unix:sock "${report[@]}"
	assert_line '3 sock True'
	echo precious >file
	ln -s sock link
	for path in file link; do
		assert_error 125 'no socket is in the way' pg-adopt -l unix:first -l "unix:$path" true
	done
	assert_equal "$(<file)" precious
	assert_error 127 'cannot run' pg-adopt -l unix:first no-such-server
	[ ! -e first ]
}

@test "a Unix path has its mode under umask 0, and the command keeps the umask" {
	umask 0
	run -0 pg-adopt -l unix:private sh -c 'stat -c %a private; umask'
	assert_equal "${lines[*]}" '600 0000'
	run -0 pg-adopt --mode 660 -l unix:shared stat -c %a shared
	assert_output 660
}

@test "of many binders of a stale path, exactly one wins" {
	for _ in {1..10}; do
		pg-adopt -l unix:sock true
		rm -f racer*
		for racer in {1..6}; do
			spawn pg-adopt -l unix:sock member hold >"racer$racer" 2>&1
		done
		await sh -c '[ "$(cat racer* | wc -l)" -eq 6 ]'
		assert_equal "$(cat racer* | grep -c 'another process is listening')" 5
		pg-destroy -q "$(cat racer* | grep -x '[0-9]*')"
	done
}

@test "bad options and addresses get one line, and nothing is bound" {
	longest=$(printf 'x%.0s' {1..107})
	pg-adopt -l "unix:$longest" test -S "$longest"
	while IFS='|' read -r expected words; do
		read -ra options <<<"$words"
		assert_error 125 "$expected" pg-adopt -l unix:sock "${options[@]}" touch ran
	done <<-EOF
		at most 107 bytes|-l unix:y$longest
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
	assert_error 125 'it is in use' pg-adopt -l udp:80 env -u LISTEN_FDS pg-adopt -l udp:80 true
}
