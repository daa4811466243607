#!/usr/bin/env bats
# Sockets and other descriptors that pg-adopt inherits.

load ../lib/common
load ../lib/adopt

# bats test_tags=core
@test "inherited sockets come first, and new ones follow" {
	assert_given '3 8001, 4 8002, 5 8003' a:b:c pg-adopt -l a=8001 -l b=8002 pg-adopt -l c=8003
}

# bats test_tags=core
@test "-l uses an inherited socket of that address, renames it, and sets the order" {
	assert_given '3 8001, 4 8002' a:new pg-adopt -l b=8002 pg-adopt -l a=8001 -l new=8002
}

@test "-l knows an inherited Unix socket by another spelling of its path" {
	assert_given '3 sock' unknown pg-adopt -l unix:sock pg-adopt -l "unix:$PWD/sock"
}

# bats test_tags=core
@test "--only passes on the sockets of those names, in their order" {
	assert_given '3 8002, 4 8003' b:c pg-adopt -l a=8001 -l b=8002 -l c=8003 pg-adopt --only c --only b
}

@test "an inherited socket keeps its O_NONBLOCK flag" {
	run -0 pg-adopt --nonblocking -l 8001 pg-adopt -l 8002 "${report[@]}"
	assert_equal "${lines[*]:0:2}" '3 8001 nonblocking 4 8002 blocking'
	run -0 pg-adopt -l 8001 pg-adopt -l 8002 --export nginx "${report[@]}"
	assert_equal "${lines[*]:0:2}" '3 8001 blocking 4 8002 nonblocking'
}

@test "--blocking and --nonblocking change an inherited socket" {
	run -0 pg-adopt -l 8001 pg-adopt --nonblocking "${report[@]}"
	assert_line '3 8001 nonblocking'
	run -0 pg-adopt --nonblocking -l 8001 pg-adopt --blocking "${report[@]}"
	assert_line '3 8001 blocking'
}

@test "the backlog of an inherited socket changes only on request" {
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

@test "the lock of flock -F is held for as long as the server runs" {
	spawn flock -F lock pg-adopt -l 8080 reply poll hello
	await serves 8080 hello
	run -1 flock -n lock true
	kill "$pid"
	wait "$pid"
	flock -n lock true
}

@test "a lock of fcntl's kind on descriptor 3 is still held by the server" {
	spawn /usr/bin/python3 -c 'import fcntl, os, sys
fcntl.lockf(os.open("lock", os.O_RDWR | os.O_CREAT), fcntl.LOCK_EX)
os.set_inheritable(3, True)
os.execvp(sys.argv[1], sys.argv[1:])' pg-adopt -l 8080 reply poll hello
	await serves 8080 hello
	assert_equal "$(lslocks -n -o TYPE,MODE -p "$pid" | xargs)" 'POSIX WRITE'
}

@test "descriptors in the way of the sockets move above them, and the others stay" {
	touch a b c
	spawn sh -c 'exec pg-adopt -l 8001 -l 8002 member hold 3<a 4<b 6<c' >out
	await test -s out
	assert_equal "$(find "/proc/$pid/fd" -lname 'socket:*' -printf '%f ')" '3 4 '
	assert_equal "$(find "/proc/$pid/fd" -lname "$PWD/[abc]" -printf '%l\n' | sort | xargs)" "$PWD/a $PWD/b $PWD/c"
	assert_equal "$(readlink "/proc/$pid/fd/6")" "$PWD/c"
}
