#!/usr/bin/env bats
# pg-status shows what runs, and touches none of it.

load ../lib/common

# bats test_tags=core
@test "the list has each job's fields, and nested jobs under their parent" {
	run -0 pg-status -J
	assert_output '{"jobs": []}'
	start_job web 'pg-shell-guard -n inner pg-adopt -l 3000 member hold; :'
	run -0 pg-status -J
	assert_json ".jobs[0] | .name == \"web\" and .state == \"running\" and .pid == $guard and .owner == $$
		and .id == \"$(cut -c 4- "/proc/$keeper/comm")\" and (.members | length == 4) and .memory > 0
		and .listens == [{proto: \"tcp\", address: \"127.0.0.1\", port: 3000, pid: $member, netns: null}]"
	assert_json ".jobs[1].parent == .jobs[0].id and [.jobs[1].members[] | .pid, .argv] == [$member, [\"member\", \"hold\"]]"
	run -0 pg-status
	assert_line -n 0 --regexp '^ID +NAME +STATE +PID +OWNER +PROCS +CPU +MEM +AGE +LISTEN +COMMAND$'
	assert_line -n 1 --regexp "^[a-f][0-9a-f]{11} web +running +$guard +$$ +4 +0.[0-9]s +[0-9.]+[BKM] +[0-9]+s 127.0.0.1:3000 sh -c "
	assert_line -n 2 --regexp ' inner .* `-member hold$'
}

# bats test_tags=core
@test "a name, an id and either guard's pid select the same members" {
	start_job other 'member hold'
	start_job web 'env -i "$(command -v member)" daemon; exec sleep 300'
	await pgrep -P "$keeper" -x sleep
	id=$(cut -c 4- "/proc/$keeper/comm")
	expected=$(pgrep -P "$keeper" | sort -n | xargs)
	for selector in web "$id" "${id^^}" "$guard" "$keeper" "web $guard"; do
		# shellcheck disable=SC2086
		run -0 pg-status -J $selector
		assert_json '[.jobs[].name] == ["web"]'
		assert_equal "$(jq '.jobs[0].members[].pid' <<<"$output" | sort -n | xargs)" "$expected"
	done
	run -0 pg-status -J web other
	assert_json '[.jobs[].name] == ["web", "other"]'
	assert_error 1 "no job is named 'wbe'" pg-status wbe
}

# bats test_tags=core
@test "any other pid is a tree, drawn as one; groups and sessions too" {
	spawn setsid sh -c 'sh -c "setsid member hold; :" & wait' >out
	member=$(await_line out)
	run -0 pg-status -H -o pid,command "$pid"
	assert_line -n 3 --regexp "^ *$member     \`-member hold$"
	for option in --group --session; do
		run -0 pg-status -J $option "$pid"
		assert_json ".jobs[0] | .id == null and .name == null and .kind == \"${option#--}\" and .members[2].pid == $member"
	done
	run -1 pg-status -q "$pid" --group "$$"
	assert_output ''
}

# bats test_tags=core
@test "-a lists every process group" {
	start_job web 'exec member hold'
	spawn setsid member hold >out
	await test -s out
	run -0 pg-status -a -J
	assert_json "[.jobs[] | select(.pid == $pid or .pid == $member) | .name] == [\"web\", null]"
	assert_equal "$(pg-status -a -H -o pid | xargs)" "$(ps -eo pgid= | sort -nu | xargs)"
	run -0 pg-status -aH -o pid web
	assert_line -n 0 --regexp "^ *$member$"
}

# bats test_tags=core
@test "TCP, UDP and Unix listeners are found, with netlink and without" {
	start_job web 'pg-adopt -l 3000 -l "[::]:3001" -l udp:0.0.0.0:3002 -l "udp:[::1]:3003" -l "unix:a sock" -l unix:@hidden member hold'
	for words in env 'deny ENOSYS'; do
		read -ra how <<<"$words"
		run -0 "${how[@]}" pg-status -H -o listen
		assert_output '127.0.0.1:3000,[::]:3001,udp:0.0.0.0:3002,udp:[::1]:3003,unix:@hidden,unix:a sock'
		for port in 3000 3001 3002 3003; do
			run -0 "${how[@]}" pg-status -J --port "$port"
			assert_json "[.jobs[].pid] == [$member]"
		done
	done
}

# bats test_tags=core
@test "--port finds the listener and never its client; with a name it narrows" {
	start_job web 'pg-adopt -l 3000 member hold'
	server=$member
	start_job client 'exec bash -c "exec 7</dev/tcp/127.0.0.1/3000 8</dev/udp/127.0.0.1/3000; exec member hold"'
	run -0 pg-status -J --port 3000
	assert_json "[.jobs[] | .pid, .kind, .name] == [$server, \"tree\", \"web\"]"
	run -0 pg-status -J web client --port 3000
	assert_json '[.jobs[].name] == ["web"]'
	assert_error 1 'listens on port 3000' pg-status client --port 3000
	assert_error 1 'nothing listens on port 3001' pg-status --port 3001
}

@test "listeners are found in another network namespace, and with no main thread" {
	need_namespaces
	start_job apart 'unshare -n pg-adopt -l 0.0.0.0:3000 member hold'
	start_job headless 'pg-adopt -l 3001 member headless'
	in_state "$member" Z
	run -0 pg-status -J
	assert_json '[.jobs[].listens[].port] == [3000, 3001] and .jobs[1].members[-1].argv == ["member", "headless"]'
	pg-status -q apart --port 3000
	pg-status -q --port 3001
	run -1 pg-status -q --port 3000
}

# bats test_tags=core
@test "--self is the innermost job, whatever PG_JOB says" {
	run -0 pg-shell-guard -n outer pg-shell-guard -n inner -c 'env -u PG_JOB pg-status -J --self; :'
	assert_json '[.jobs[].name] == ["inner"] and ([.jobs[0].members[].name] == ["sh"])'
	start_job web 'member hold'
	assert_error 1 'not inside a job' env PG_JOB="$(cut -c 4- "/proc/$keeper/comm")" pg-status --self
}

@test "a job is shown as stopping, and as abandoned" {
	start_job slow 'exec spy log' -g 1h
	kill "$guard"
	await_text TERM log
	start_job lost 'member daemon; exec sleep 300'
	kill -STOP "$guard" "$keeper"
	kill -KILL "$guard" "$keeper"
	await_gone "$keeper"
	run -0 pg-status -J
	assert_json '[.jobs[] | .name, .state] == ["slow", "stopping", "lost", "abandoned"]'
	run -1 pg-status lost
	run -1 pg-status --abandoned slow
	run -0 pg-status -J --abandoned lost
	assert_json "any(.jobs[0].members[]; .pid == $member)"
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

# bats test_tags=core
@test "--wait waits for this server, and not for a stale one" {
	start_job stale 'pg-adopt -l udp:3000 member hold'
	mkfifo gate
	spawn pg-shell-guard -c 'read -r _ <gate; exec pg-adopt -l 3000 member hold' >out
	server=$pid
	assert_error 1 'gave up waiting' pg-status --wait 50ms "$server" --port 3000
	spawn pg-status -q --wait 1h "$server" --port 3000
	echo >gate
	wait "$pid"
	spawn pg-status -q --wait 1h later
	waiter=$pid
	start_job later 'member hold'
	wait "$waiter"
}

@test "--wait gives up at once when the job or the process ends" {
	for by in name pid; do
		start_job web 'member hold'
		[ $by = name ] && what=web || what=$guard
		spawn pg-status --wait 1h "$what" --port 3000 2>err
		await grep -qs 'poll' "/proc/$pid/wchan"
		kill "$guard"
		reap "$pid"
		assert_equal "$status" 1
		await_text 'has ended' err
	done
}

# A sanitizer's runtime makes a directory for its reports.
# bats test_tags=unsanitized
@test "it only reads: no connection, no signal, no file" {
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

@test "any bytes survive in a name, an argument and a socket's path" {
	nasty=$'a) S 1 (\n\e[2J"\\\xff\xc3'
	start_job "$nasty" 'pg-adopt -l "unix:$PG_JOB_NAME" member name "$PG_JOB_NAME"'
	expected='"a) S 1 (\n\u001b[2J\"\\\ufffd\ufffd"'
	for words in env 'deny ENOSYS'; do
		read -ra how <<<"$words"
		run -0 "${how[@]}" pg-status -J "$nasty"
		iconv -f UTF-8 -t UTF-8 <<<"$output"
		assert_json ".jobs[0] | .name == $expected and .listens[0].address == $expected
			and .members[-1].argv[2] == $expected and .members[-1].name == ($expected | .[:15])"
	done
	for locale in C C.UTF-8; do
		LC_ALL=$locale run -0 pg-status "$nasty"
		assert_equal "${#lines[@]}" 4
		LC_ALL=C run -1 grep '[^ -~]' <<<"$output"
	done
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

@test "a process whose memory cannot be read does not hang it" {
	need_namespaces
	start_job web 'member hold; :'
	mkfifo stuck
	run -0 unshare -m sh -c "mount --bind stuck /proc/$member/cmdline && mount --bind stuck /proc/$member/environ && pg-status -J"
	assert_json '.jobs[0].members | .[0].argv[0] == "sh" and .[1].argv == null and .[1].name == "member"'
}

@test "another user's job and port are unknown, not empty" {
	share_with_others
	start_job secret 'pg-adopt -l 3000 member hold'
	run -0 "${as_nobody[@]}" pg-status -J
	assert_json ".jobs[0] | .pid == $guard and .id != null and .name == null and .listens == null and .partial"
	run -0 "${as_nobody[@]}" pg-status -H -o name,listen,user
	assert_output --regexp '^\? +\? +root$'
	run -0 "${as_nobody[@]}" pg-status -J --port 3000
	assert_json '.jobs[0] | .pid == null and .listens[0].port == 3000'
	spawn "${as_nobody[@]}" pg-shell-guard -n theirs member hold >out
	await test -s out
	assert_error 1 '--user all' pg-status theirs
	pg-status -q -u nobody theirs
	assert_equal "$(pg-status -H -o name -u 65534)" theirs
}

@test "the table fits the terminal, and a closed pipe is no error" {
	start_job web "pg-adopt -l 3000 member hold # $(printf 'long %.0s' {1..60})"
	for width in 80 200; do
		COLUMNS_WANTED=$width term_run pg-status web
		term_await '└─member hold'
		run -0 term capture-pane -p -J -S -
		assert_line -n 1 --regexp '127.0.0.1:3000 sh -c pg-adopt'
		assert_equal "$(LC_ALL=C.UTF-8 wc -L <<<"$output")" "$width"
		term kill-server
		await not test -d "/proc/$(pgrep tmux || echo none)"
	done
	run -0 python3 -c '
import os, subprocess
r, w = os.pipe()
os.close(r)
for restore in True, False:
    subprocess.call(["pg-status"], stdout=w, restore_signals=restore)'
	assert_output ''
	assert_error 3 'No space left' sh -c 'pg-status >/dev/full'
}

@test "columns are chosen in any case, and misuse gets one line and 2" {
	start_job web 'member hold'
	assert_equal "$(pg-status -o 'Name, PID' | xargs)" "NAME PID web $guard"
	run -0 pg-status -o +user,sid
	assert_line -n 0 --regexp 'LISTEN +USER +SID +COMMAND$'
	assert_error 2 'expected some of ID,NAME' pg-status -o nmae
	assert_error 2 'needs something to wait for' pg-status --wait 1
	assert_error 2 "bad --wait 'web'" pg-status --wait web
	assert_error 2 "bad --user" pg-status -u no-such-user
	assert_error 2 'given twice' pg-status --port 1 --port 2
}

@test "a child that is reaped during the scan hides no sibling" {
	spawn /usr/bin/python3 -c 'import os, signal
children = [os.fork() or signal.pause() for _ in range(1500)]
print(children[0], flush=True)
os.waitpid(children[0], 0)
signal.pause()' >out
	parent=$pid first=$(await_line out)
	expected=$(pgrep -P "$parent" | grep -vx "$first" | sort -n | xargs)
	# The list is read once in search of a keeper, and then for the members.
	# Of that time's several reads, the second is held back.
	watched=(strace -qq -o trace -P "/proc/$parent/task/$parent/children" -e trace=read)
	"${watched[@]}" pg-status -J "$parent" >/dev/null
	held=$(($(wc -l <trace) / 2 + 2))
	rm trace
	spawn "${watched[@]}" -e "inject=read:delay_enter=1s:when=$held" pg-status -J "$parent" >shown
	await sh -c "[ \"\$(grep -cs read trace)\" = $held ]"
	kill -KILL "$first"
	await test ! -e "/proc/$first"
	wait "$pid"
	assert_equal "$(jq '.jobs[0].members[1:][].pid' shown | grep -vx "$first" | sort -n | xargs)" "$expected"
	pg-destroy -qf "$parent"
}
