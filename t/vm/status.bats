#!/usr/bin/env bats
# The selectors, where the clock may be set and pid 1 holds sockets.

load ../lib/common

teardown() {
	[ -z "${stepped:-}" ] || date -s '1 hour ago' >/dev/null
	systemctl stop 'selected.*'
}

@test "a service's pid file is still trusted after the clock has been set forward" {
	systemd-run -q -u selected sh -c "echo \$\$\$\$ >$PWD/pid; exec sleep 300"
	member=$(await_line pid)
	date -s '1 hour' >/dev/null
	stepped=yes
	run -0 pg-status -J --pidfile pid
	assert_json "[.jobs[].pid] == [$member]"
}

@test "a socket unit shows systemd alone, and not the whole machine" {
	systemd-run -q -u selected --socket-property ListenStream=/run/selected --socket-property ListenStream=3000 sleep 300
	for selector in --port=3000 --socket=/var/run/selected; do
		run -0 pg-status -J "$selector"
		assert_json '[.jobs[].members[].pid] == [1]'
	done
}
