#!/usr/bin/env bats
# The stop ladder misses no member, and cuts short neither a helper nor a dump.

load ../lib/common

@test "a member gets TERM though its parent dies while the keeper lists the job" {
	start_job web 'setsid spy log TERM & wait' -g 1h
	command=$(parent_of "$member")
	spawn strace -qq -o trace -P "/proc/$command/stat" -e inject=open,openat:delay_enter=100s:when=1 -p "$keeper"
	await grep -qx "TracerPid:.$pid" "/proc/$keeper/status"
	kill "$guard"
	await_text "/proc/$command/stat" trace
	kill -KILL "$command"
	await_gone "$command"
	untrace "$keeper"
	await_text TERM log
}

# bats test_tags=core
@test "a job that forks all the time is ended by the stop signal alone" {
	for _ in 1 2 3 4 5; do
		start_job web 'echo $$; i=0; while [ $((i += 1)) -lt 500 ]; do setsid sleep 300 & done; wait' -g 1h
		kill "$guard"
		await_gone "$guard"
	done
}

@test "a job that forks all the time beside a handler is ended by the stop signal alone" {
	mkfifo gate
	for _ in 1 2 3 4 5; do
		start_job web '(trap exit TERM; echo $$; read -r _ <>gate) & i=0; while [ $((i += 1)) -lt 500 ]; do sleep 300 & done; wait' -g 1h
		kill "$guard"
		await_gone "$guard"
	done
}

@test "a helper that a handler leaves behind in a job is not signalled" {
	start_job web 'trap "(sleep 0.3 && echo >saved) & exit" TERM; member hold & wait' -g 1h
	pg-destroy -q web
	[ -e saved ]
}

@test "a helper that a handler leaves behind in a tree is not signalled" {
	spawn sh -c 'trap "(sleep 0.3 && echo >saved) & exit" TERM; member hold & wait' >out
	await test -s out
	pg-destroy -q -g 1h "$pid"
	[ -e saved ]
}

# A process of 300 MB.  With "thread", its main thread is not the one to dump.
dumper_prepare() {
	[[ $(</proc/sys/kernel/core_pattern) != [/\|@]* ]] || skip "core dumps do not go to the working directory"
	ulimit -c unlimited || skip "core dumps are not allowed"
	dumper=(python3 -c 'import os, signal, sys, threading, time
data = b"x" * (300 << 20)
if sys.argv[1:]:
    threading.Thread(target=time.sleep, args=[300]).start()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGABRT])
print(os.getpid(), flush=True)
time.sleep(300)' "$@")
}

dump_await() {
	await sh -c 'test -s core*'
}

assert_dump_whole() {
	(($(stat -c %s core*) > 300 << 20))
	rm core*
}

# ASan turns core dumps off.
# bats test_tags=unsanitized
@test "a guard lets a core dump finish" {
	dumper_prepare
	spawn pg-shell-guard -s ABRT -g 1h "${dumper[@]}" >out
	await test -s out
	kill "$pid"
	dump_await
	pg-destroy -q -g 1ms "$pid"
	assert_dump_whole
}

@test "a core dump that another thread than the main one writes may finish" {
	dumper_prepare thread
	spawn "${dumper[@]}" >out
	kill -ABRT "$(await_line out)"
	dump_await
	pg-destroy -q -g 1ms "$pid"
	assert_dump_whole
}

# ASan turns core dumps off.
# bats test_tags=unsanitized
@test "a core dump in a nested job may finish, while other members are killed" {
	dumper_prepare
	spawn pg-shell-guard -g 1ms sh -c 'spy log >spy & pg-shell-guard -g 1h "$@" >out; :' sh "${dumper[@]}"
	await test -s spy
	kill -ABRT "$(await_line out)"
	dump_await
	kill "$pid"
	reap "$pid"
	assert_dump_whole
	assert_clean
}
