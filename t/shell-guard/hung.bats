#!/usr/bin/env bats
# A mount whose server never answers, and a member that cannot be read.

load ../lib/common

# Mounts a file system with one file, mnt/file; STOP to $server makes it hang.
mount_fuse() {
	need_namespaces
	[ -w /dev/fuse ] || skip "needs /dev/fuse"
	mkdir mnt
	exec {device}<>/dev/fuse
	mount -i -t fuse -o "fd=$device,rootmode=40000,user_id=$UID,group_id=$(id -g)" test mnt
	spawn python3 "$BATS_TEST_DIRNAME/fuse.py" <&"$device"
	server=$pid
	exec {device}>&-
	stat mnt/file >/dev/null
}

hang() {
	freeze "$server"
}

teardown() {
	[ -z "${server:-}" ] || kill -KILL "$server"
	[ -z "${server:-}" ] || umount -l "$BATS_TEST_TMPDIR/mnt"
}

@test "the timeout works while the command's exec hangs" {
	mount_fuse
	hang
	spawn pg-shell-guard -t 100ms mnt/file 2>err
	await_gone "$pid"
	reap "$pid"
	assert_equal "$status" 124
}

@test "TERM works while the command's exec hangs" {
	mount_fuse
	hang
	spawn pg-shell-guard mnt/file
	await keeper_of "$pid"
	kill "$pid"
	await_gone "$pid"
}

@test "a leftover whose stdin is on a hung mount is stopped" {
	mount_fuse
	spawn pg-shell-guard --linger 0 -c 'member hold <mnt/file >out & until [ -e go ]; do sleep 0.01; done' 2>err
	guard=$pid member=$(await_line out)
	hang
	touch go
	await_gone "$member" "$guard"
}

@test "a member whose arguments cannot be had delays no signal, and the others are named" {
	start_job web 'member hold stuck & sleep 300 & wait' -t 3 --report report
	spawn strace -f -o trace -p "$keeper" -P "/proc/$member/cmdline" -e inject=read:delay_enter=100s 2>strace.err
	await_gone "$member"
	kill -KILL "$pid"
	reap "$guard"
	assert_json '[.running[1:][] | .argv // .name] == ["member", ["sleep", "300"]]' report
}
