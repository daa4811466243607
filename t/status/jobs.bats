#!/usr/bin/env bats
# The list of jobs, and what it says of each.

load ../lib/common
load status

@test "with no jobs, the list is empty and the status 0" {
	run -0 pg-status -J
	assert_output '{"jobs": []}'
	run -0 pg-status
	assert_output ''
}

# bats test_tags=core,vm,arm64
@test "the JSON has a job's fields, members and listeners" {
	start_job web 'pg-adopt -l 3000 member hold; :'
	run -0 pg-status -J
	assert_json ".jobs[0] | .name == \"web\" and .kind == \"job\" and .state == \"running\" and .pid == $guard
		and .owner == $$ and .id == \"$(id_of "$keeper")\" and .uid == $EUID and .memory > 0 and .partial == false
		and .listens == [{proto: \"tcp\", address: \"127.0.0.1\", port: 3000, pid: $member, netns: null}]
		and [.members[].ppid] == [$keeper, $(parent_of "$member")] and .members[1].argv == [\"member\", \"hold\"]"
}

# bats test_tags=core
@test "the table has the usual columns" {
	start_job web 'pg-adopt -l 3000 member hold; :'
	run -0 pg-status
	assert_line -n 0 --regexp '^ID +NAME +STATE +PID +OWNER +PROCS +CPU +MEM +AGE +LISTEN +COMMAND$'
	assert_line -n 1 --regexp "^$(id_of "$keeper") web +running +$guard +$$ +2 +0.[0-9]s +[0-9.]+[KM] +[0-9]+s 127.0.0.1:3000 sh -c "
}

# bats test_tags=core
@test "a nested job is listed under its parent" {
	start_job web 'pg-shell-guard -n inner member hold; :'
	run -0 pg-status -J
	assert_json "[.jobs[].parent] == [null, .jobs[0].id] and [.jobs[1].members[].pid] == [$member]"
	run -0 pg-status -H
	assert_line -n 1 --regexp ' inner .* `-member hold$'
}

@test "a job that is being stopped has the state stopping" {
	start_job slow 'exec spy log' -g 1h
	kill "$guard"
	await_text TERM log
	assert_equal "$(pg-status -H -o state)" stopping
}

@test "a job that has lost its guard has the state abandoned" {
	start_job lost 'member daemon; exec sleep 300'
	abandon
	run -0 pg-status -J
	assert_json "[.jobs[] | .name, .state] == [\"lost\", \"abandoned\"] and any(.jobs[0].members[]; .pid == $member)"
}

has_state() {
	[ "$(pg-status -H -o state)" = "$1" ]
}

@test "a job has the state suspended from Ctrl-Z until bg" {
	term_start
	term_type 'pg-shell-guard -n editor member hold'
	term_await '^(ready\$ )?[0-9]+$'
	has_state running
	term_key C-z
	term_await Stopped
	has_state suspended
	term_type bg
	await has_state running
}

@test "a job's CPU time counts members that have ended, and a member's is its own" {
	echo 'import time
while time.process_time() < 0.3: pass' >burn.py
	start_job build 'python3 burn.py; member hold; :'
	run -0 pg-status -J build
	assert_json '.jobs[0] | .cpu >= 0.25 and .cpu < 5 and all(.members[]; .cpu < 0.2)'
}

@test "a running member's CPU time is shown" {
	spawn python3 -uc 'import time
while time.process_time() < 0.3: pass
print("done"); time.sleep(300)' >out
	await test -s out
	run -0 pg-status -J "$pid"
	assert_json '.jobs[0] | .cpu >= 0.25 and .cpu == .members[0].cpu'
	run -0 pg-status -H -o cpu "$pid"
	assert_line -n 0 --regexp '^ *0\.[2-9]s$'
}

@test "an id that comes from outside the namespace is not abandoned" {
	need_namespaces
	run -0 pg-shell-guard unshare -pf --mount-proc sh -c '(sleep 300 &); pg-status -J; :'
	assert_output '{"jobs": []}'
}

@test "a job in a namespace below ours is found, without its foreign owner" {
	need_namespaces
	spawn unshare -pf --mount-proc sh -c 'pg-shell-guard -n boxed member hold; :' >out
	await test -s out
	run -0 pg-status -J boxed
	assert_json ".jobs[0] | .pid == $(pgrep -x pg-shell-guard) and .owner == null"
}

@test "an age is right in a time namespace that begins after the process did" {
	need_namespaces
	unshare -T true || skip "needs time namespaces"
	start_job web 'member hold'
	sleep 2
	run -0 unshare -Tf --boottime "-$(cut -d . -f 1 /proc/uptime)" pg-status -J
	assert_json '.jobs[0].age | . >= 1 and . < 60'
}

# bats test_tags=core
@test "-a lists every process group" {
	start_job web 'exec member hold'
	spawn setsid member hold >out
	await test -s out
	assert_equal "$(pg-status -a -H -o pid | xargs)" "$(ps -eo pgid= | sort -nu | xargs)"
}

# bats test_tags=core
@test "under -a, a group bears the name of the innermost job that it is in" {
	start_job web 'pg-shell-guard -n inner setsid -w member hold; :'
	spawn setsid member hold >out
	await test -s out
	run -0 pg-status -a -J
	assert_json "[.jobs[] | select(.pid == ($keeper, $member, $pid)) | .name] == [\"web\", \"inner\", null]"
}

@test "-a with a selector lists the groups of what is selected" {
	start_job web 'setsid -w member hold; :'
	start_job other 'member hold'
	run -0 pg-status -aJ web
	assert_json "any(.jobs[]; .pid == $(<job1.out)) and all(.jobs[].members[]; .pid != $member)"
}

@test "-a shows each group's user" {
	run -0 pg-status -a
	assert_line -n 0 --regexp ' OWNER +USER +PROCS '
	assert_line -n 1 --partial " $(id -un) "
}

@test "-a -u finds nginx's workers, whose master is root's" {
	need_root
	need_namespaces
	sed '1i user www-data;' "$TOP/t/servers/nginx.conf" >nginx.conf
	spawn setsid nginx -p . -c nginx.conf
	await sh -c '[ "$(pgrep -cu www-data -f "^nginx: worker")" = 2 ]'
	assert_equal "$(pg-status -a -u www-data -H -o pid,user,procs,command | xargs)" "$pid www-data 2 nginx: worker process"
}
