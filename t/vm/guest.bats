#!/usr/bin/env bats
# The guest is what the other tests take it for.

load ../lib/common

@test "the guest runs Debian's kernel under systemd, with only a loopback interface" {
	assert_regex "$(uname -v)" Debian
	assert_equal "$(</proc/1/comm)" systemd
	assert_equal "$(ls /sys/class/net)" lo
}

@test "Yama keeps a user from tracing a process of their own that is no descendant" {
	spawn setpriv --reuid plain --regid plain --init-groups member hold >out
	member=$(await_line out)
	run -1 timeout 20 setpriv --reuid plain --regid plain --init-groups strace -p "$member"
	assert_output --partial 'Operation not permitted'
}
