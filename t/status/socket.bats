#!/usr/bin/env bats
# --socket, for pg-status and pg-destroy alike.

load ../lib/common

# selects PATH [COMMAND...]: that socket is $member's alone.
selects() {
	run -0 "${@:2}" pg-status -J --socket "$1"
	assert_json "[.jobs[].pid] == [$member]"
}

# Binds a path as a server does, with no check of what is there.
start_binder() {
	local out=binder$((++binders)).out
	spawn python3 -uc 'import os, socket, sys, time
if os.path.exists(sys.argv[2]): os.unlink(sys.argv[2])
server = socket.socket(socket.AF_UNIX, getattr(socket, sys.argv[1]))
server.bind(sys.argv[2])
if server.type != socket.SOCK_DGRAM: server.listen()
print(os.getpid()); time.sleep(300)' "$@" >"$out"
	member=$(await_line "$out")
}

# bats test_tags=core,vm
@test "--socket finds the listener however the path is spelled, with netlink and without" {
	mkdir real
	ln -s real link
	start_job other 'exec pg-adopt -l unix:sock member hold'
	start_job web 'cd real; exec pg-adopt -l unix:sock member hold'
	ln real/sock hard
	for path in real/sock "$PWD/real/sock" link/sock ./real/../real//sock hard unix:real/sock; do
		selects "$path"
		selects "$path" deny ENOSYS
	done
}

@test "--socket follows a socket that was renamed" {
	start_binder SOCK_STREAM "$PWD/old"
	mv old new
	selects new
	assert_error 1 'nothing listens on socket old' pg-status --socket old
}

@test "--socket takes an abstract name" {
	start_job web 'exec pg-adopt -l unix:@web member hold'
	selects @web
	assert_error 1 'nothing listens' pg-status --socket @we
}

@test "--socket finds a datagram socket, also once it has a client" {
	start_binder SOCK_DGRAM log
	spawn python3 -uc 'import socket, time
client = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
client.bind("client"); client.connect("log"); print("connected"); time.sleep(300)' >out
	await test -s out
	selects log
	selects log deny ENOSYS
	run -1 pg-status -q "$pid" --listening
}

@test "--socket finds a listener in another network namespace" {
	need_namespaces
	start_job apart 'exec unshare -n pg-adopt -l unix:sock member hold'
	selects sock
	selects sock deny ENOSYS
}

@test "--socket with names keeps the jobs that listen there" {
	start_job web 'pg-adopt -l unix:web member hold'
	start_job db 'pg-adopt -l unix:db member hold'
	run -0 pg-status -J web db --socket db
	assert_json '[.jobs[].name] == ["db"]'
}

# bats test_tags=core
@test "pg-destroy --socket stops the listener, and not its client" {
	start_binder SOCK_STREAM sock
	spawn python3 -uc 'import socket, time
client = socket.socket(socket.AF_UNIX)
client.connect("sock"); print("connected"); time.sleep(300)' >out
	await test -s out
	pg-destroy -q --socket sock
	assert_gone "$member"
	assert_alive "$pid"
}

@test "pg-destroy --socket spares a server whose file another has replaced" {
	start_binder SOCK_STREAM sock
	replaced=$member
	start_binder SOCK_STREAM sock
	pg-destroy -q --socket sock
	assert_gone "$member"
	assert_alive "$replaced"
}

@test "pg-destroy --socket stops neither of two servers that it cannot tell apart" {
	start_binder SOCK_STREAM sock
	replaced=$member
	start_binder SOCK_STREAM sock
	run -3 deny ENOSYS pg-destroy --socket sock
	assert_alive "$replaced" "$member"
}

@test "a file that a dead server left, a plain file and a missing one match nothing" {
	pg-adopt -l unix:left true
	touch plain
	[ -S left ]
	for path in left plain missing plain/below; do
		assert_error 1 "nothing listens on socket $path" pg-status --socket $path
	done
}

@test "a socket that may not be looked at is a failure, and not missing" {
	share_with_others
	mkdir -m 700 private
	assert_error 3 'Permission denied' "${as_nobody[@]}" pg-destroy --missing-ok --socket private/sock
}
