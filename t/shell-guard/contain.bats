#!/usr/bin/env bats
# Nothing outlives the job, however it escapes and however it ends.

load ../lib/common

# bats test_tags=core,arm64
@test "thirteen escapes against six ends: every cell is clean" {
	run -0 --separate-stderr storm table
	assert_line '78 jobs, 0 dirty'
	await_clean
}

@test "the same table is dirty under a wrapper that only waits" {
	run -1 --separate-stderr storm table timeout 100
	assert_line --regexp '^daemon( +DIRTY){6}$'
}

@test "kills in the first 3 ms leak nothing on a terminal either" {
	term_start
	term_type 'storm race 200 2'
	term_await '200 jobs, 0 dirty'
}

# bats test_tags=core
@test "kills in the first 3 ms leak nothing" {
	run -0 --separate-stderr storm race 400 1
	assert_line '400 jobs, 0 dirty'
	await_clean
}

ends_on_kill() {
	start_job big "crowd $1 150"
	kill -KILL "$guard"
	await_gone "$keeper"
	assert_clean
}

# bats test_tags=core
@test "a deep chain of processes ends on KILL to the guard" {
	ends_on_kill deep
}

# bats test_tags=core,vm,arm64
@test "a wide fan of sessions ends on KILL to the guard" {
	ends_on_kill sessions
}

@test "the keeper has neither the command's text nor the guard's name" {
	start_job web 'member hold # unusual-text'
	assert_equal "$(tr -d '\0' <"/proc/$keeper/cmdline")" "$(<"/proc/$keeper/comm")"
	run -0 pgrep -f 'unusual-text|pg-shell-guard'
	assert_line "$guard"
	refute_line "$keeper"
}

kill_both_guards() {
	kill -STOP "$guard" "$keeper"
	kill -KILL "$guard" "$keeper"
}

# bats test_tags=vm,arm64
@test "with both guard processes killed at once, the kernel kills the job's group" {
	start_job web 'member hold & wait'
	kill_both_guards
	await_gone "$member"
}

# bats test_tags=vm
@test "with both guard processes killed at once, the kernel kills a group that the command made" {
	start_job web 'exec setsid sh -c "member hold & wait"'
	kill_both_guards
	await_gone "$member"
}

@test "the kernel's kill is armed, and signals are taken, in a way that gVisor bears" {
	run -0 strace -f -o trace -e trace=fcntl,signalfd4,prctl pg-shell-guard true
	# A pipe gets O_ASYNC before it gets an owner, and the keeper makes its own signalfd.
	grep -q F_SETOWN trace
	awk '/F_SETFL, .*ASYNC/ { async[$2] } /F_SETOWN/ && !($2 in async) { exit 1 }' trace
	assert_equal "$(awk '/signalfd4\(/ { print $1 }' trace)" "$(awk '/PR_SET_NAME/ { print $1 }' trace)"
}

@test "the command starts where an emulator refuses to share memory" {
	# In a file of its own, no other process's news can split the line.
	run -7 strace -ff -o trace -e trace=clone -e inject=clone:error=EINVAL:when=2 pg-shell-guard -c 'exit 7'
	grep -q 'CLONE_VM.*INJECTED' trace.*
}

older_children_survive() {
	spawn sh -c 'member hold >before &
		(until [ -s after ]; do sleep 0.01; done; member hold >orphan &) &
		exec pg-shell-guard -c "setsid member hold >after & wait"'
	before=$(await_line before) after=$(await_line after) orphan=$(await_line orphan)
	await grep -qx "PPid:.$pid" "/proc/$orphan/status"
	kill -"$1" "$(keeper_of "$pid")"
	reap "$pid"
	assert_gone "$after"
	assert_alive "$before" "$orphan"
}

# bats test_tags=core
@test "children that the guard already had are not stopped with the job" {
	older_children_survive TERM
}

# bats test_tags=core
@test "children that the guard already had are not killed when the keeper is" {
	older_children_survive KILL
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

@test "as pid 1 the guard reaps orphans and passes on the status" {
	need_namespaces
	run -7 unshare -pf --mount-proc pg-shell-guard -c '(true &); exit 7'
}

# bats test_tags=core
@test "as pid 1 the guard stops the job on TERM" {
	need_namespaces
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

@test "a clean run lists no directory and reads no member's files" {
	run -0 strace -f -o trace -e 'trace=%file,getdents64' pg-shell-guard /bin/true
	grep -q 'execve("/bin/true"' trace
	run -1 grep -E 'getdents|"/proc/[0-9]+/(stat"|task|fd)' trace
}

@test "the guard says why it cannot work where only its children are in a new namespace" {
	need_namespaces
	assert_error 125 'unshare --fork' unshare -p pg-shell-guard touch ran
}

@test "an outer /proc is noticed even if the guard has the same pid there" {
	need_namespaces
	assert_error 125 'another PID namespace' unshare -pf sh -c 'read -r pid _ </proc/self/stat
		echo "$pid" >/proc/sys/kernel/ns_last_pid; pg-shell-guard sleep 300; exit'
}
