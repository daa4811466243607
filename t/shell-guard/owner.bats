#!/usr/bin/env bats
# The job ends with its caller, and only then.

load ../lib/common

# The caller, started as $pid, has a job that prints a member's pid to "out".
ends_with_caller() {
	member=$(await_line out)
	assert_alive "$member"
	kill -KILL "$pid"
	await_gone "$member"
}

outlives_caller() {
	member=$(await_line out)
	kill -KILL "$pid"
	reap "$pid"
	assert_idle "$(parent_of "$member")"
	assert_alive "$member"
}

# bats test_tags=core
@test "the owner's death is reported, with the way to outlive it" {
	spawn sh -c 'pg-shell-guard member hold >out; :' 2>err
	member=$(await_line out)
	kill -KILL "$pid"
	await_gone "$member"
	await_text "owner, process $pid, has ended.*-o none" err
}

# bats test_tags=core,vm
@test "a job behind a subshell ends with the script" {
	mkdir web
	echo 'cd web && pg-shell-guard member hold >../out & wait' >script
	spawn bash script
	ends_with_caller
}

@test "a job under Python's shell=True ends with Python" {
	spawn python3 -c 'import subprocess; subprocess.run("pg-shell-guard member hold >out; echo", shell=True)'
	ends_with_caller
}

@test "a job under node's exec() ends with node" {
	spawn node -e 'require("child_process").exec("pg-shell-guard member hold >out")'
	ends_with_caller
}

@test "a job behind several shells with options ends with their caller" {
	echo "bash --norc -o pipefail -ec '(pg-shell-guard member hold >out; :); :'; :" >script
	spawn sh script
	ends_with_caller
}

@test "a script owns its job, also if -c is among the script's arguments" {
	echo 'pg-shell-guard member hold >out; :' >inner
	spawn sh -c 'sh inner -c; :'
	outlives_caller
}

@test "a shell under nohup owns its job" {
	spawn sh -c 'nohup sh -c "pg-shell-guard member hold >out; :"; :'
	outlives_caller
}

@test "a shell with a session of its own owns its job" {
	spawn sh -c 'setsid sh -c "pg-shell-guard member hold >out; :"; :'
	outlives_caller
}

@test "a background worker that has outlived its script owns its job" {
	need_namespaces
	setsid -w sh -c '(sleep 1.1; pg-shell-guard -c "echo ran" >out; :) 3>&- &'
	assert_equal "$(await_line out)" ran
}

@test "a job is stopped if the script ended just before its subshell started the guard" {
	need_namespaces
	# It must be less than a second old, so a slow machine may need another try.
	orphan_starts_guard() {
		setsid -w bash -c '(while kill -0 $$; do :; done 2>/dev/null; pg-shell-guard -t 2 sleep 300 2>&1; :) 3>&- &' |
			grep -q 'caller has already ended'
	}
	await orphan_starts_guard
}

@test "-o parent watches the subshell alone" {
	spawn sh -c '(pg-shell-guard -o parent member hold >out; :); :'
	outlives_caller
	kill -KILL "$(parent_of "$(parent_of "$(parent_of "$member")")")"
	await_gone "$member"
}

@test "-o none outlives the caller" {
	sh -c 'pg-shell-guard -o none member hold >out 3>&- & until [ -s out ]; do sleep 0.01; done'
	assert_idle "$(parent_of "$(<out)")"
	assert_alive "$(<out)"
}

follows() {
	kill "$1"
	reap "$guard"
	assert_equal "$status" 143
	assert_gone "$member"
}

# bats test_tags=core
@test "-o PID follows another process" {
	spawn sleep 300
	owner=$pid
	start_job web 'member hold' -o "$owner"
	follows "$owner"
}

@test "--owner-env follows the process that the variable names" {
	spawn sleep 300
	owner=$pid
	BOSS=$owner start_job web 'member hold' --owner-env BOSS
	follows "$owner"
}

@test "--owner-env with the variable unset just executes the command" {
	spawn pg-shell-guard --owner-env UNSET_BOSS -c 'echo "$$ ${PG_JOB-none}"' >out
	assert_equal "$(await_line out)" "$pid none"
}

@test "--owner-fd ends the job on a hang-up, and reads nothing" {
	mkfifo line
	exec {hold}<>line
	spawn pg-shell-guard --owner-fd 0 -c 'head -n 1 >got; member hold' <line >out 2>err {hold}>&-
	echo hello >&"$hold"
	member=$(await_line out)
	assert_equal "$(<got)" hello
	exec {hold}>&-
	reap "$pid"
	assert_gone "$member"
	await_text 'hung up' err
}

# Starts the command from a thread that ends once the member is there.
spawn_from_thread() {
	spawn python3 -c '
import subprocess, sys, threading, time
def start():
    global child, member
    child = subprocess.Popen(sys.argv[1:] + ["member", "hold"], stdout=subprocess.PIPE)
    member = child.stdout.readline().decode()
thread = threading.Thread(target=start)
thread.start()
thread.join()
print(member, end="", flush=True)
time.sleep(300)' "$@" >out
	assert_idle "$(parent_of "$(await_line out)")"
}

@test "the owner is a process, not the thread that spawned the guard" {
	spawn_from_thread pg-shell-guard
	ends_with_caller
}

@test "an inherited parent-death signal does not fire when a thread ends" {
	spawn_from_thread setpriv --pdeathsig KILL pg-shell-guard
	ends_with_caller
}

@test "an inherited parent-death signal still ties a job with another owner to the parent" {
	spawn sh -c "setpriv --pdeathsig KILL pg-shell-guard -o $$ sh -c 'member hold >out'; :"
	ends_with_caller
}

@test "a parent that died before the guard started is noticed" {
	need_namespaces
	mkfifo gate
	setsid -w sh -c '(read -r _ <gate; exec pg-shell-guard touch ran 2>err) 3>&- &'
	echo >gate
	await_text 'parent process has already ended' err
	await_clean
	[ ! -e ran ]
}
