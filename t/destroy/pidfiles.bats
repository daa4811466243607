#!/usr/bin/env bats
# Stopping what a pid file names, if the file is to be trusted.

load ../lib/common

@test "a pid file is read as people and programs write it" {
	for format in '%d' '%d\n' ' %d \r\n' '\n%d\n/data\n5432\n' '\xef\xbb\xbf%d\r\n'; do
		spawn sleep 300
		# shellcheck disable=SC2059
		printf "$format" "$pid" >pid
		pg-destroy -q --pidfile pid
		assert_gone "$pid"
	done
}

@test "a pid file whose process has ended is no match" {
	sh -c 'echo $$ >pid'
	assert_error 1 'is not running' pg-destroy --pidfile pid
}

@test "a missing pid file is no match" {
	assert_error 1 'No such file' pg-destroy --pidfile missing
}

@test "a pid file that does not begin with a pid is misuse" {
	for text in 0 -1 12abc 4294967298 '1\0002\000'; do
		printf '%b' "$text" >pid
		assert_error 2 'must begin with a line' pg-destroy --pidfile pid
	done
}

@test "a FIFO for a pid file is misuse, and does not block" {
	mkfifo fifo
	assert_error 2 'must begin with a line' pg-destroy --pidfile fifo
}

# bats test_tags=core
@test "a pid file from before the process is refused" {
	spawn sleep 300
	echo "$pid" >pid
	touch -d '5 seconds ago' pid
	assert_error 4 'is stale' pg-destroy --pidfile pid
	assert_alive "$pid"
}

@test "a pid file from another PID namespace is refused" {
	need_namespaces
	spawn sleep 300
	bystander=$pid
	spawn unshare -pf --mount-proc sh -c "echo $((bystander - 1)) >/proc/sys/kernel/ns_last_pid; member hold >pid; :"
	assert_equal "$(await_line pid)" "$bystander"
	assert_error 4 'another PID namespace' pg-destroy --pidfile pid
	assert_alive "$bystander"
}

@test "one user's pid file does not aim root at another's process" {
	need_root
	spawn sleep 300
	echo "$pid" >pid
	chown 65534 pid
	assert_error 4 "one user's" pg-destroy --pidfile pid
	assert_alive "$pid"
}

@test "a pid file that names pg-destroy itself selects nothing" {
	assert_error 1 'is not running' sh -c 'echo $$ >pid; exec pg-destroy --pidfile pid'
}
