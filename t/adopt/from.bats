#!/usr/bin/env bats
# pg-adopt --from takes the sockets of a running process.

load ../lib/common

start_old_server() {
	spawn pg-adopt -l 8080 -l udp:8081 -l unix:sock bash -c 'exec 7</dev/tcp/127.0.0.1/8080 8</dev/udp/127.0.0.1/9 9<&3 member hold' >out
	old=$(await_line out)
}

# failing_with ACTION COMMAND...: runs it under a seccomp filter that gives
# pidfd_getfd this action of libseccomp's, and with SIGCHLD ignored.
failing_with() {
	/usr/bin/python3 -c '
import os, seccomp, signal, sys
rules = seccomp.SyscallFilter(seccomp.ALLOW)
rules.add_rule(getattr(seccomp, sys.argv[1]), "pidfd_getfd")
rules.load()
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
os.execvp(sys.argv[2], sys.argv[2:])' "$@"
}

@test "--from takes each listener of a running server once, and no other socket" {
	start_old_server
	run -0 pg-adopt --from "$old" --check
	assert_equal "${lines[*]}" '3 unknown 127.0.0.1:8080 ok: taken 4 unknown udp:127.0.0.1:8081 ok: taken 5 unknown unix:sock ok: taken'
}

@test "a socket taken with --from serves on after its old server has gone" {
	start_old_server
	spawn pg-adopt --from "$old" -l web=unix:sock --only web reply poll new
	await serves unix:sock new
	kill "$old"
	await_gone "$old"
	serves unix:sock new
}

@test "--from says so when there is no such process" {
	assert_error 125 'No such process' pg-adopt --from 999999 true
}

@test "--from says so when the process listens on nothing" {
	assert_error 125 'listens on nothing' pg-adopt --from $$ true
}

@test "--from another user's process asks for root, and does not blame Yama" {
	share_with_others
	start_old_server
	assert_error 125 'right to trace it: run this as root' "${as_nobody[@]}" pg-adopt --from "$old" true
}

@test "--from names the sandbox where pidfd_getfd is refused" {
	start_old_server
	assert_error 125 'which a sandbox denies' deny EPERM pg-adopt --from "$old" true
}

@test "--from does not die of SIGSYS where pidfd_getfd kills, and dumps no core" {
	start_old_server
	ulimit -S -c "$(ulimit -H -c)"
	assert_error 125 'add SystemCallFilter=pidfd_getfd' failing_with KILL_PROCESS pg-adopt --from "$old" true
	run ! compgen -G 'core*'
}

@test "--from works under a seccomp filter that allows pidfd_getfd" {
	start_old_server
	run -0 failing_with LOG pg-adopt --from "$old" --check
	assert_line '3 unknown 127.0.0.1:8080 ok: taken'
}
