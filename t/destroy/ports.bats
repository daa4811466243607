#!/usr/bin/env bats
# Freeing a port or a Unix socket.  What needs systemd is in t/vm/destroy.bats.

load ../lib/common

# bats test_tags=core
@test "--port stops the listening tree, and not the job around it" {
	start_job web 'pg-adopt -l 3000 sh -c "member hold; :"; exec sleep 300'
	run -0 pg-destroy --port 3000
	assert_output --partial '2 stopped, 0 killed; scope tree'
	assert_gone "$member"
	assert_alive "$guard"
}

@test "a free port is no match" {
	assert_error 1 'nothing listens on port 3000' pg-destroy --port 3000
}

@test "--missing-ok accepts a free port in silence" {
	run -0 pg-destroy --missing-ok --port 3000
	assert_output ''
}

@test "--port fails if a supervisor fills the port again" {
	start_job web 'while :; do pg-adopt -l 3000 member hold; done 2>/dev/null'
	run -3 pg-destroy -J --port 3000
	assert_json ".results[0] | .scope == \"failed\" and .survivors[0].reason == \"holds the port\" and .survivors[0].pid != $member"
}

# To reap a process, the kernel must drop each cached entry of its /proc folder.
@test "--port sees a supervisor that is still reaping, which the kernel shows as asleep" {
	echo 'for _ in {1..900}; do exec {fd}</dev/null; done; exec member hold' >server
	start_job web 'while :; do pg-adopt -l 3000 bash server; done 2>/dev/null'
	for _ in {1..5}; do
		stat "/proc/$member"/{,task/*/}{fd,fdinfo}/* >/dev/null
		run -3 pg-destroy -J --port 3000
		member=$(jq '.results[0].survivors[0].pid' <<<"$output")
		await grep -qx "$member" job1.out
	done
}

@test "--port sees a supervisor that works in a second thread" {
	cat >supervisor.py <<-'END'
		import subprocess, threading
		def supervise():
		    while True:
		        subprocess.run(["pg-adopt", "-l", "3000", "member", "hold"])
		        sum(range(1000000))
		threading.Thread(target=supervise).start()
	END
	start_job web 'exec /usr/bin/python3 supervisor.py'
	run -3 pg-destroy --port 3000
	assert_gone "$member"
}

@test "--socket stops the tree that listens on a Unix socket" {
	start_job web 'pg-adopt -l unix:web.sock member hold; exec sleep 300'
	run -0 pg-destroy --socket web.sock
	assert_gone "$member"
	assert_alive "$guard"
}

@test "--socket fails if a supervisor binds the path again" {
	start_job web 'while :; do pg-adopt -l unix:web.sock member hold; done 2>/dev/null'
	run -3 pg-destroy --socket web.sock
	assert_line --regexp '^socket web.sock: .*scope failed; still running: .*: holds the socket\)'
}
