#!/usr/bin/env bats
# A pid that is given to a bystander while pg-destroy works is not hit.

load ../lib/common

# recycle CALL [OPTION]: holds pg-destroy as it first enters CALL for its
# target, and meanwhile gives that pid, and group id, to a bystander.
recycle() {
	need_namespaces
	spawn setsid member hold >out
	victim=$(await_line out)
	# Earlier calls of prlimit64 are about other limits, or only read this one.
	nth=1
	if [ "$1" = prlimit64 ]; then
		spawn setsid sleep 300
		strace -qq -o calls -e trace=prlimit64 pg-destroy -q ${2:+"$2"} "$pid"
		nth=$(grep -n 'LOCKS, {' calls | cut -d : -f 1)
	fi
	spawn strace -D -qq -o trace -e "trace=$1" -e "inject=$1:delay_enter=100s:when=$nth" pg-destroy -g 50ms ${2:+"$2"} "$victim"
	destroyer=$pid
	await sh -c "[ \$(grep -cs ^$1 trace) -ge $nth ]" 2>/dev/null
	kill -KILL "$victim"
	reap "$victim"
	sleep 0.02 # start times are told apart by the tick
	echo $((victim - 1)) >/proc/sys/kernel/ns_last_pid
	spawn setsid spy log >bystander
	assert_equal "$(await_line bystander)" "$victim"
	untrace "$destroyer"
	wait "$destroyer"
	assert_alive "$victim"
	assert_equal "$(<log)" ''
	grep -qE '^Max file locks +unlimited' "/proc/$victim/limits"
}

# bats test_tags=unsanitized
@test "a pid that is recycled before it is marked is not hit, and keeps no mark" {
	recycle prlimit64
}

@test "a pid that is recycled before its handle is opened is not hit" {
	recycle pidfd_open
}

@test "a pid that is recycled just before the signal is not hit" {
	recycle pidfd_send_signal
}

@test "a group id that is recycled before its leader's handle is opened is not hit" {
	recycle pidfd_open --group
}

@test "a group id that is recycled just before the signal is not hit" {
	recycle pidfd_send_signal --group
}
