#!/usr/bin/env bats
# When a pid file is trusted, for pg-status and pg-destroy alike.

load ../lib/common

# lock KIND [PID]: writes that pid, or its own, to "pid", and holds a lock on it.
start_locker() {
	spawn python3 -uc 'import fcntl, os, struct, sys, time
file = open("pid", "w")
if sys.argv[1] == "flock": fcntl.flock(file, fcntl.LOCK_EX)
if sys.argv[1] == "fcntl": fcntl.lockf(file, fcntl.LOCK_EX)
if sys.argv[1] == "ofd": fcntl.fcntl(file, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0))
print((sys.argv[2:] or [os.getpid()])[0], file=file, flush=True)
print("locked"); time.sleep(300)' "$@" >"$1.out"
	await test -s "$1.out"
}

# Runs pg-destroy in a new PID namespace, in which a stranger has the file's pid.
# Its status is pg-destroy's, or 99 if the stranger is dead.
destroy_from_inside() {
	unshare -pf --mount-proc sh -c 'echo $(($0 - 1)) >/proc/sys/kernel/ns_last_pid
		sleep 300 & [ $! = $0 ] || exit 98
		touch pid; pg-destroy --pidfile pid; status=$?
		kill -0 $0 && grep -q "^State:.[^Z]" /proc/$0/status && exit $status || exit 99' "$(<pid)"
}

# bats test_tags=core
@test "a pid file selects the tree of its process" {
	spawn sh -c 'echo $$ >pid; member hold; :' >out
	member=$(await_line out)
	run -0 pg-status -J --pidfile pid
	assert_json "[.jobs[0].members[].pid] == [$pid, $member]"
}

# bats test_tags=vm
@test "a locked pid file from an outer PID namespace does not kill a stranger" {
	need_root
	need_namespaces
	for kind in fcntl ofd flock; do
		start_locker $kind
		assert_error 4 'is locked, but not by' destroy_from_inside
		kill "$pid"
		reap "$pid"
	done
}

@test "pg-handoff's pid file does not kill a stranger in an inner PID namespace" {
	need_namespaces
	spawn pg-handoff --pidfile pid -l 8080 reply poll hello
	await serves 8080 hello
	assert_error 4 'is locked, but not by' destroy_from_inside
	pg-destroy -q --pidfile pid
	assert_gone "$pid"
}

# bats test_tags=core,vm
@test "a pid file that another process has locked is refused" {
	spawn sleep 300
	bystander=$pid
	for kind in fcntl ofd flock; do
		start_locker $kind "$bystander"
		assert_error 4 "is locked, but not by process $bystander" pg-destroy --pidfile pid
		assert_alive "$bystander"
		kill "$pid"
		reap "$pid"
	done
}

@test "a pid file that is locked from outside is not called missing" {
	need_namespaces
	start_locker fcntl
	assert_error 4 'is locked' unshare -pf --mount-proc pg-destroy --missing-ok --pidfile pid
}

# bats test_tags=core
@test "a pid file that its process has locked is trusted, however old it looks" {
	for kind in fcntl ofd flock; do
		start_locker $kind
		touch -d '1 day ago' pid
		pg-destroy -q --pidfile pid
		assert_gone "$pid"
	done
}

# bats test_tags=unsanitized
@test "a pid file whose process is not running is never locked, so a server can start" {
	true &
	echo $! >pid
	wait $!
	run -1 strace -f -qq -o trace pg-status --pidfile pid
	grep -q F_GETLK trace
	run -1 grep -E 'flock\(|SETLK' trace
}

@test "a pid file with several live pids is refused, and names them" {
	spawn sleep 300
	first=$pid
	spawn sleep 300
	for format in '%d\n%d\n' '%d\r\n\r\n %d'; do
		# shellcheck disable=SC2059
		printf "$format" "$first" "$pid" >pid
		assert_error 4 ": $first $pid" pg-destroy --pidfile pid
	done
	assert_alive "$first" "$pid"
}

@test "a pid file whose first pid is dead and whose second lives is not called missing" {
	spawn sleep 300
	printf '%d\n' 4194000 "$pid" >pid
	assert_error 4 "$pid" pg-destroy --missing-ok --pidfile pid
}

@test "later numbers that are no other live pid do not matter" {
	spawn sleep 300
	printf '%d\n' "$pid" "$pid" 1798900000 4194000 0 >pid
	pg-destroy -q --pidfile pid
	assert_gone "$pid"
}

@test "a pid among a server's notes does not matter" {
	spawn sleep 300
	bystander=$pid
	spawn sleep 300
	printf '%s\n' "$pid" /var/lib/data "$bystander" ready >pid
	pg-destroy -q --pidfile pid
	assert_gone "$pid"
	assert_alive "$bystander"
}

# As after a step of the clock: the time of day has moved, and nothing else.
# bats test_tags=unsanitized
@test "a pid file is still trusted after the clock has been set forward" {
	spawn sleep 300
	echo "$pid" >pid
	NO_FAKE_STAT=1 DONT_FAKE_MONOTONIC=1 faketime -f +1h pg-destroy -q --pidfile pid
	assert_gone "$pid"
}

@test "a pid file that looks stale is refused, with no advice to remove it" {
	spawn sleep 300
	echo "$pid" >pid
	touch -d '1 hour ago' pid
	assert_error 4 'unless the clock has been set forward' pg-destroy --pidfile pid
	[[ $stderr != *remove* ]]
	assert_alive "$pid"
}
