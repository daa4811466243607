#!/usr/bin/env bats
# Where lanes cannot be had, pg-handoff says why, and what to do.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

# is_refused_under DENIAL TEXT: nothing is started, and -l works instead.
is_refused_under() {
	assert_error 125 "$2" deny "$1" pg-handoff sh -c 'touch ran; exec reply bind 8080 hello'
	[[ $stderr == *' -l'* ]] || fail "no way out in: $stderr"
	[ ! -e ran ]
	spawn deny "$1" pg-handoff -S ctl --settle 0 -l 8080 --ready "${ready:-auto}" sh -c 'exec reply poll $PG_GENERATION' 2>log
	await_state serving
	swap 0
	serves 8080 2
}

@test "where pidfd_getfd is denied, as in Docker, a server must be given its socket" {
	is_refused_under EPERM:pidfd_getfd pidfd_getfd
}

@test "on a kernel without pidfd_getfd, a server must be given its socket" {
	is_refused_under ENOSYS:pidfd_getfd pidfd_getfd
}

@test "on a kernel without seccomp listeners, a server must be given its socket" {
	is_refused_under EINVAL:seccomp seccomp
}

@test "under another seccomp listener, a server must be given its socket" {
	is_refused_under NOTIFY:acct seccomp
}

@test "a sandbox that kills for pidfd_getfd does not kill pg-handoff" {
	is_refused_under KILL:pidfd_getfd pidfd_getfd
}

@test "a sandbox that kills for seccomp does not kill pg-handoff" {
	is_refused_under KILL:seccomp seccomp
}

@test "with no pidfds and no netlink, a port given with -l is still checked over HTTP" {
	ready=http:/up
	is_refused_under ENOSYS pidfd
}

@test "where an exec: probe cannot be steered, the incumbent's answer is not enough" {
	next_runs 'exec reply poll hello'
	spawn deny EPERM:pidfd_getfd pg-handoff -S ctl -l 8080 --ready-timeout 2s --ready 'exec:client get 8080' sh next 2>log
	await_state serving
	swap 0
	next_runs 'exec sleep 300'
	swap 3 'not ready'
}

@test "a pg-handoff within a server of another says that it needs -l" {
	run -125 pg-handoff pg-handoff reply bind 8080 hello
	assert_output --partial ' -l'
}

@test "-l with npm start says to leave -l out" {
	release one
	cd current
	HOME=$PWD run -1 pg-handoff -l 8080 npm start
	assert_output --regexp 'leave (-l out|out -l)'
}

@test "a server that binds only a Unix path is told to use -l" {
	spawn pg-handoff -S ctl --ready-timeout 1s reply bind unix:sock hello 2>log
	await_text '-l unix:' log
	serves unix:sock hello
}
