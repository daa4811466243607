#!/usr/bin/env bats
# Stopping a job through its guard, also when the guard fails.

load ../lib/common

# bats test_tags=core,vm,arm64
@test "a job is stopped by its guard, and its neighbour is not" {
	start_job other 'member hold'
	neighbour=$member
	start_job web 'setsid sleep 300 & trap "" TERM; member daemon; exec sleep 300' -g 100ms --report report
	await pgrep -P "$keeper" -x sleep
	run -0 pg-destroy -J web
	assert_json '.results | length == 1 and (.[0] | .name == "web" and .scope == "job" and .killed >= 2 and .survivors == [])'
	assert_gone "$member" "$guard" "$keeper"
	assert_alive "$neighbour"
	assert_json '.reason == "destroy"' report
}

@test "a job's result is one line with its name, its id and the counts" {
	start_job web 'member hold; :'
	run -0 pg-destroy web
	assert_output --regexp '^web \([0-9a-f]{12}\): 2 stopped, 0 killed; scope job$'
}

# bats test_tags=core
@test "a job gets its own stop signal, once" {
	start_job web 'exec spy log RTMIN' -s RTMIN -g 1h
	pg-destroy -q web
	assert_equal "$(grep -v CONT log)" RTMIN
}

@test "-s replaces a job's own stop signal" {
	start_job web 'exec spy log USR2' -s RTMIN -g 1h
	pg-destroy -q -s usr2 web
	assert_equal "$(grep -v CONT log)" USR2
}

# bats test_tags=core
@test "two pg-destroys signal a job once, and -f cuts into their wait" {
	start_job web 'exec spy log' -s RTMIN -g 1h
	spawn pg-destroy web >first
	first=$pid
	spawn pg-destroy web >second
	await_text RTMIN log
	await sh -c "ls -l /proc/$first/fd /proc/$pid/fd | grep -c memfd | grep -qx 2"
	run -0 pg-destroy -f web
	wait "$first" "$pid"
	assert_gone "$member"
	assert_equal "$(grep -c RTMIN log)" 1
	assert_equal "$(<first)" "$output"
	assert_output --partial '0 stopped, 1 killed; scope job'
}

# bats test_tags=core
@test "a guard that is stopped is woken" {
	start_job web 'member hold'
	kill -STOP "$guard" "$keeper"
	run -0 pg-destroy web
	assert_output --partial 'scope job'
	assert_clean
}

@test "a job whose keeper is wedged is stopped without it" {
	start_job web 'member daemon; exec sleep 300'
	spawn strace -qq -o /dev/null -e inject=wait4:delay_enter=100s -p "$keeper"
	await grep -qx "TracerPid:.$pid" "/proc/$keeper/status"
	spawn pg-destroy web >out
	await_gone "$member"
	await_gone "$guard"
	kill -KILL "$(pgrep -x strace)"
	wait "$pid"
	await_text 'scope (tree|job)' out
	await_clean
}

@test "what is left of jobs whose guards are killed during the stop is killed too" {
	members=() guards=()
	for name in one two; do
		start_job $name "exec setsid -w spy $name.log" -g 1h
		members+=("$member") guards+=("$guard" "$keeper")
	done
	spawn pg-destroy one two >out
	await_text TERM one.log
	await_text TERM two.log
	kill -STOP "${guards[@]}"
	kill -KILL "${guards[@]}"
	wait "$pid"
	assert_gone "${members[@]}"
	assert_equal "$(grep -c 'scope tree$' out)" 2
}

@test "an abandoned job is stopped only with --abandoned" {
	start_job lost 'member daemon; exec sleep 300'
	kill -STOP "$guard" "$keeper"
	kill -KILL "$guard" "$keeper"
	await_gone "$keeper"
	start_job live 'member hold'
	run -1 pg-destroy lost
	run -0 pg-destroy --abandoned
	assert_output --regexp '^lost .*scope tree$'
	assert_gone "$(<job1.out)"
	assert_alive "$member"
}

@test "--missing-ok refuses while an abandoned job has the name" {
	start_job lost 'member daemon; exec sleep 300'
	kill -STOP "$guard" "$keeper"
	kill -KILL "$guard" "$keeper"
	await_gone "$keeper"
	assert_error 4 --abandoned pg-destroy --missing-ok lost
	assert_alive "$member"
}

@test "without -g, a job has the longest grace period of the guards in it" {
	start_job outer "pg-shell-guard -g 1h -c 'trap \"sleep 0.5; echo >finished; exit\" TERM; member hold & wait'" -g 50ms
	pg-destroy -q outer
	[ -e finished ]
}

# bats test_tags=core
@test "a name that several jobs have is refused" {
	start_job web 'member hold'
	first=$member
	start_job web 'member hold'
	assert_error 4 'add --all' pg-destroy web
	assert_alive "$first" "$member"
}

@test "--port picks one of the jobs that share a name" {
	start_job web 'pg-adopt -l 3000 member hold'
	first=$member
	start_job web 'member hold'
	pg-destroy -q web --port 3000
	assert_gone "$first"
	assert_alive "$member"
}

@test "--all stops every job of a name, though another name matches nothing" {
	start_job web 'member hold'
	start_job web 'member hold'
	run -1 pg-destroy --all web nothing
	assert_equal "$(grep -c 'scope job' <<<"$output")" 2
	assert_clean
}
