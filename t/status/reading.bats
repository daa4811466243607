#!/usr/bin/env bats
# pg-status only reads, and copes with what it cannot read.

load ../lib/common

# A sanitizer's runtime makes a directory for its reports.
# bats test_tags=unsanitized
@test "pg-status makes no connection, sends no signal and writes no file" {
	mkdir real
	ln -s real link
	spawn sh -c 'for i in $(seq 100); do [ -s job1.out ] && break; pg-status -a; done >/dev/null'
	prober=$pid
	start_job touchy 'pg-adopt -l unix:link/ctl member touchy'
	wait "$prober"
	for options in '' -a -J touchy '--port 80' --abandoned; do
		# shellcheck disable=SC2086
		strace -f -qq -A -o trace pg-status $options >>shown 2>&1 || true
	done
	grep -q unix:link/ctl shown
	grep -q 'openat(.*/comm"' trace
	sed -i /nscd/d trace
	run -1 grep -E '^[0-9]+ +(connect|t?g?kill|pidfd_send_signal|rt_sigqueueinfo|ptrace|unlink|rename|mkdir)|O_(WRONLY|RDWR|CREAT)' trace
	assert_alive "$member"
	run client get unix:link/ctl
	await_gone "$member"
}

# bats test_tags=core
@test "processes that come and go never abort a scan" {
	start_job churn 'echo $$; member hop setsid; while :; do sleep 0.001 & (true &); wait; done'
	for _ in {1..30}; do
		pg-status -a >/dev/null
		run -0 pg-status -J churn
		assert_json '.jobs[0].members | length > 0'
	done
	pg-destroy -qf churn
}

@test "a member that cannot be read is unknown, not dead" {
	need_namespaces
	start_job web 'member hold; :'
	run -0 unshare -m sh -c "mount --bind /dev/null /proc/$member/stat && pg-status -J web"
	assert_json ".jobs[0].members[1] | .pid == $member and .state == null"
}

@test "a process whose memory cannot be read does not hang pg-status" {
	need_namespaces
	start_job web 'member hold; :'
	mkfifo stuck
	run -0 unshare -m sh -c "mount --bind stuck /proc/$member/cmdline && mount --bind stuck /proc/$member/environ && pg-status -J"
	assert_json '.jobs[0].members | .[0].argv[0] == "sh" and .[1].argv == null and .[1].name == "member"'
}

@test "another user's job has an unknown name and listeners, not empty ones" {
	share_with_others
	start_job secret 'pg-adopt -l 3000 member hold'
	run -0 "${as_nobody[@]}" pg-status -J
	assert_json ".jobs[0] | .pid == $guard and .id != null and .name == null and .listens == null and .partial"
	run -0 "${as_nobody[@]}" pg-status -H -o name,listen,user
	assert_output --regexp '^\? +\? +root$'
}

@test "a child that is reaped during the scan hides no sibling" {
	spawn /usr/bin/python3 -c 'import os, signal
children = [os.fork() or signal.pause() for _ in range(1500)]
print(children[0], flush=True)
os.waitpid(children[0], 0)
signal.pause()' >out
	parent=$pid first=$(AWAIT_SECONDS=90 await_line out)
	expected=$(pgrep -P "$parent" | grep -vx "$first" | sort -n | xargs)
	# The list is read once in search of a keeper, and then for the members.
	# Of that time's several reads, the second is held back.
	watched=(strace -qq -o trace -P "/proc/$parent/task/$parent/children" -e trace=read)
	"${watched[@]}" pg-status -J "$parent" >/dev/null
	held=$(($(wc -l <trace) / 2 + 2))
	rm trace
	spawn "${watched[@]}" -D -e "inject=read:delay_enter=100s:when=$held" pg-status -J "$parent" >shown
	await sh -c "[ \"\$(grep -cs read trace)\" = $held ]"
	kill -KILL "$first"
	await test ! -e "/proc/$first"
	untrace "$pid"
	wait "$pid"
	assert_equal "$(jq '.jobs[0].members[1:][].pid' shown | grep -vx "$first" | sort -n | xargs)" "$expected"
	pg-destroy -qf "$parent"
}
