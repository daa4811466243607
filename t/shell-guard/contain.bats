#!/usr/bin/env bats
# Nothing outlives the job, however it escapes and however it ends.

load ../lib/common

# bats test_tags=core
@test "thirteen escapes against six ends: every cell is clean" {
	run -0 --separate-stderr storm table
	assert_line '78 jobs, 0 dirty'
	await_clean
}

@test "the same table is dirty under a wrapper that only waits" {
	run -1 --separate-stderr storm table timeout 100
	assert_line --regexp '^daemon( +DIRTY){6}$'
}

# bats test_tags=core
@test "kills in the first 3 ms leak nothing" {
	run -0 --separate-stderr storm race 400 1
	assert_line '400 jobs, 0 dirty'
	await_clean
}

@test "kills in the first 3 ms leak nothing on a terminal either" {
	term_start
	term_type 'storm race 200 2'
	term_await '200 jobs, 0 dirty'
}

# bats test_tags=core
@test "a deep chain and a wide fan of sessions both end on KILL" {
	for shape in deep sessions; do
		start_job big "crowd $shape 150"
		kill -KILL "$guard"
		await_gone "$keeper"
		assert_clean
	done
}

@test "the keeper has neither the command's text nor the guard's name" {
	start_job web 'member hold # unusual-text'
	assert_equal "$(tr -d '\0' <"/proc/$keeper/cmdline")" "$(<"/proc/$keeper/comm")"
	run -0 pgrep -f 'unusual-text|pg-shell-guard'
	assert_line "$guard"
	refute_line "$keeper"
}

@test "with both guard processes killed at once, the kernel kills the group" {
	start_job web 'member hold & wait'
	kill -STOP "$guard" "$keeper"
	kill -KILL "$guard" "$keeper"
	await_gone "$member"
}

# bats test_tags=core
@test "children that the guard already had are not members" {
	for end in TERM KILL; do
		rm -f before orphan after
		spawn sh -c 'member hold >before &
			(until [ -s after ]; do sleep 0.01; done; member hold >orphan &) &
			exec pg-shell-guard -c "setsid member hold >after & wait"'
		before=$(await_line before) after=$(await_line after) orphan=$(await_line orphan)
		await grep -qx "PPid:.$pid" "/proc/$orphan/status"
		kill -"$end" "$(keeper_of "$pid")"
		reap "$pid"
		assert_gone "$after"
		assert_alive "$before" "$orphan"
	done
}

# bats test_tags=core
@test "the owner's death is reported, with the way to outlive it" {
	spawn sh -c 'pg-shell-guard member hold >out; :' 2>err
	member=$(await_line out)
	kill -KILL "$pid"
	await_gone "$member"
	await_text "owner, process $pid, has ended.*-o none" err
}

@test "-o none outlives the caller" {
	sh -c 'pg-shell-guard -o none member hold >out 3>&- & until [ -s out ]; do sleep 0.01; done'
	assert_idle "$(parent_of "$(<out)")"
	assert_alive "$(<out)"
}

# bats test_tags=core
@test "-o PID and --owner-env follow another process" {
	for how in option variable; do
		spawn sleep 300
		owner=$pid
		if [ $how = option ]; then
			start_job web 'member hold' -o "$owner"
		else
			BOSS=$owner start_job web 'member hold' --owner-env BOSS
		fi
		kill "$owner"
		reap "$guard"
		assert_equal "$status" 143
		assert_gone "$member"
	done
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

@test "the owner is a process, not the thread that spawned the guard" {
	spawn python3 -c '
import subprocess, threading, time
def start():
    child = subprocess.Popen(["pg-shell-guard", "member", "hold"], stdout=subprocess.PIPE)
    global keep, member
    keep, member = child, child.stdout.readline().decode()
thread = threading.Thread(target=start)
thread.start()
thread.join()
print(member, end="", flush=True)
time.sleep(300)' >out
	member=$(await_line out)
	assert_idle "$(parent_of "$member")"
	assert_alive "$member"
	kill -KILL "$pid"
	await_gone "$member"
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

# bats test_tags=core
@test "as pid 1 it reaps orphans, stops on TERM and passes on the status" {
	need_namespaces
	run -7 unshare -pf --mount-proc pg-shell-guard -c '(true &); exit 7'
	spawn unshare -pf --mount-proc pg-shell-guard -c 'trap "echo >bye; exit 3" TERM; member hold & wait' >out
	await test -s out
	kill -TERM "$(pgrep -P "$pid")"
	reap "$pid"
	assert_equal "$status" 3
	[ -e bye ]
}

@test "an idle guard never wakes up" {
	start_job web 'member hold' -t 1h
	assert_idle "$guard" "$keeper"
}

@test "a clean run lists no directory and reads no process's files" {
	run -0 strace -f -o trace -e 'trace=%file,getdents64' pg-shell-guard /bin/true
	grep -q 'execve("/bin/true"' trace
	run -1 grep -E 'getdents|"/proc/[0-9]+/(stat|task|fd)' trace
}

@test "a stranger's orphan is spared also when the keeper dies after the command" {
	spawn sh -c '(until [ -s shell ]; do sleep 0.01; done; member hold >orphan &) &
		exec pg-shell-guard --linger 1h -c "member daemon >leftover; echo \$\$ >shell"' 2>err
	orphan=$(await_line orphan) leftover=$(await_line leftover)
	await grep -qx "PPid:.$pid" "/proc/$orphan/status"
	await test ! -e "/proc/$(<shell)"
	kill -KILL "$(keeper_of "$pid")"
	reap "$pid"
	assert_gone "$leftover"
	assert_alive "$orphan"
}

@test "it says why it cannot work where only its children are in a new namespace" {
	need_namespaces
	assert_error 125 'unshare --fork' unshare -p pg-shell-guard touch ran
}
