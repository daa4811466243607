#!/usr/bin/env bats
# Listeners: how they are shown, --port and --listening.

load ../lib/common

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

@test "without netlink, a listener is found among many connections" {
	start_job web 'exec pg-adopt -l 3000 crowd sockets 500'
	run -0 deny ENOSYS pg-status -J --port 3000
	assert_json "[.jobs[].pid] == [$member]"
}

start_server_and_client() {
	start_job web 'exec pg-adopt -l 3000 member hold'
	server=$member
	start_job client 'exec bash -c "exec 7</dev/tcp/127.0.0.1/3000 8</dev/udp/127.0.0.1/3000; exec member hold"'
}

# bats test_tags=core
@test "--port finds the listener, and never its client" {
	start_server_and_client
	run -0 pg-status -J --port :3000
	assert_json "[.jobs[] | .pid, .kind, .name] == [$server, \"tree\", \"web\"]"
	assert_error 1 'nothing listens on port 3001' pg-status --port 3001
}

# bats test_tags=core
@test "--port with names keeps the jobs that listen there" {
	start_server_and_client
	run -0 pg-status -J web client --port 3000
	assert_json '[.jobs[].name] == ["web"]'
	assert_error 1 'listens on port 3000' pg-status client --port 3000
}

@test "a listener is found when its main thread has ended" {
	start_job headless 'pg-adopt -l 3000 member headless'
	in_state "$member" Z
	run -0 pg-status -J --port 3000
	assert_json '.jobs[0] | .listens[0].port == 3000 and .members[-1].argv == ["member", "headless"]'
}

@test "a listener in another network namespace is marked" {
	need_namespaces
	start_job apart 'unshare -n pg-adopt -l 0.0.0.0:3000 member hold'
	start_job here 'pg-adopt -l 0.0.0.0:3001 member hold'
	for words in env 'deny ENOSYS'; do
		read -ra how <<<"$words"
		assert_equal "$("${how[@]}" pg-status -H -o listen | xargs)" '0.0.0.0:3000(netns) 0.0.0.0:3001'
	done
	run -0 pg-status -J
	assert_json ".jobs[0].listens[0].netns == $(stat -Lc %i "/proc/$(<job1.out)/ns/net")"
}

@test "a port of another network namespace narrows, but does not select" {
	need_namespaces
	start_job apart 'unshare -n pg-adopt -l 0.0.0.0:3000 member hold'
	pg-status -q apart --port 3000
	run -1 pg-status -q --port 3000
}

@test "--port on a socket that pid 1 holds does not show its other children" {
	need_namespaces
	# Until its exec, the shell's child keeps a copy of what it has closed.
	run -0 unshare -pf --mount-proc pg-adopt -l 3000 sh -c 'sleep 300 3>&- &
		until grep -qx sleep /proc/$!/comm; do :; done; pg-status -J --port 3000 3>&- >out & wait $!; cat out'
	assert_json '[.jobs[].members[].pid] == [1]'
}

# bats test_tags=core
@test "--listening with names keeps the jobs that listen on anything" {
	start_server_and_client
	run -0 pg-status -J web client --listening
	assert_json '[.jobs[].name] == ["web"]'
	assert_error 1 'listens on any socket' pg-status client --listening
}

# bats test_tags=core
@test "--listening alone has a line for each server, even one below another" {
	start_job web 'exec pg-adopt -l 3000 sh -c "env -u LISTEN_FDS pg-adopt -l udp:3001 member hold 3>&-; :"'
	run -0 pg-status -J --listening
	assert_json "[.jobs[] | .pid, .name, .listens[].port] == [$(parent_of "$member"), \"web\", 3000, $member, \"web\", 3001]"
	run -0 pg-status -H --listening
	assert_equal "${#lines[@]}" 2
}

@test "--listening alone has one line for nginx and its workers" {
	spawn nginx -p . -c "$TOP/t/servers/nginx.conf"
	await sh -c '[ "$(pgrep -cf "^nginx: worker")" = 2 ]'
	assert_equal "$(pg-status -H -o pid,procs,listen --listening | xargs)" "$pid 3 127.0.0.1:8080"
}

@test "--listening alone exits 1 if nothing listens" {
	need_namespaces
	assert_error 1 'nothing listens' pg-status --listening
}

@test "another user's listeners are shown without their holder" {
	share_with_others
	start_job secret 'pg-adopt -l 3000 -l unix:sock member hold'
	for selector in --port=3000 --socket=sock; do
		run -0 "${as_nobody[@]}" pg-status -J "$selector"
		assert_json '.jobs | length == 1 and .[0].pid == null and (.[0].listens | length == 1)'
	done
	assert_equal "$("${as_nobody[@]}" pg-status -H -o pid,listen --listening | sort | xargs)" '? 127.0.0.1:3000 ? unix:sock'
}

@test "pg-destroy has no --listening" {
	assert_error 2 'unknown' pg-destroy --listening
}
