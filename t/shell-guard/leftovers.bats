#!/usr/bin/env bats
# What the command leaves running, and --spare.

load ../lib/common
load lib

leak='member name "my daemon" >out & until [ -s out ]; do sleep 0.01; done'

# bats test_tags=core
@test "a leftover is stopped, and named by its arguments" {
	run -0 pg-shell-guard --linger 50ms --report report -c "$leak"
	assert_output "pg-shell-guard: stopping what the command left running: member name my daemon ($(<out))"
	assert_json ".reason == \"exit\" and [.leftovers[] | {pid, name, argv}] ==
		[{pid: $(<out), name: \"my daemon\", argv: [\"member\", \"name\", \"my daemon\"]}]" report
	assert_clean
}

@test "with -q a leak that fails nothing is silent" {
	run -0 pg-shell-guard -q --linger 0 -c "$leak"
	assert_output ''
	assert_clean
}

@test "with -q a leak that gives 123 prints one line" {
	assert_error 123 'web: stopped what the command left running: member name' \
		pg-shell-guard -n web -q --linger 0 --fail-on-leak -c "$leak"
}

@test "--fail-on-leak keeps the status of a command that failed" {
	run -5 pg-shell-guard -q --linger 0 --fail-on-leak -c 'sleep 300 & exit 5'
	assert_output ''
}

@test "a leftover that finishes in time is no leak" {
	run -0 pg-shell-guard --fail-on-leak --linger 1h -c '(sleep 0.2; echo >finished) &'
	assert_output ''
	[ -e finished ]
}

@test "a command that ends in time has not timed out, whatever it leaves" {
	run -0 pg-shell-guard -t 1 --linger 1h --report report -c 'sleep 300 & echo passed'
	assert_line --index 0 passed
	assert_json '.reason == "exit" and .leftovers[0].name == "sleep"' report
	assert_clean
}

@test "Ctrl-C in the wait for leftovers is not taken for success" {
	spawn pg-shell-guard --linger 1h -c "$leak; echo \$\$ >shell" 2>err
	await_lingering "$pid"
	kill -INT "$pid"
	reap "$pid"
	assert_equal "$status" 130
	assert_clean
}

# bats test_tags=core,vm
@test "--spare lets a daemon and its children go, with no wait and no leak" {
	echo 'member hold >child & wait' >agent
	chmod +x agent
	sed -i '1i #!/bin/sh' agent
	run -0 pg-shell-guard --linger 1h --fail-on-leak --spare other --spare 'ag*' --report report \
		-c './agent >/dev/null 2>&1 & until [ -s child ]; do sleep 0.01; done' 3>&-
	assert_output ''
	assert_json '[.spared[].name] == ["agent", "member"] and .leftovers == []' report
	assert_idle "$(<child)"
}

@test "--spare does not save the other leftovers, even the daemon's parent" {
	run -123 pg-shell-guard --linger 0 -g 50ms --fail-on-leak --spare agent -c '
		timeout 300 sh -c "trap \"\" TERM; setsid member name agent >agent & exec member hold >out" >/dev/null 2>&1 &
		until [ -s agent ] && [ -s out ]; do sleep 0.01; done' 3>&-
	assert_gone "$(<out)"
	assert_idle "$(<agent)"
}

@test "--spare matches a name that the kernel has cut short" {
	run -0 pg-shell-guard --fail-on-leak --spare a-very-long-daemon-name \
		-c 'member name a-very-long-daemon-name >out 2>&1 & until [ -s out ]; do sleep 0.01; done' 3>&-
	assert_alive "$(<out)"
}

@test "a spared daemon ends with the rest at a timeout" {
	run -124 pg-shell-guard -t 1 --spare member -c 'member daemon >out; sleep 300'
	assert_gone "$(<out)"
}

@test "a spared daemon ends with the rest on TERM during the wait for leftovers" {
	spawn pg-shell-guard --linger 1h --spare member --report report -c 'member daemon >out; sleep 300 & echo $$ >shell' 2>err
	await_lingering "$pid"
	kill "$pid"
	reap "$pid"
	assert_json '.spared == [] and .reason == "signal"' report
	assert_clean
}

@test "a spared daemon ends with the rest if the command dies by a signal" {
	run -143 pg-shell-guard --linger 0 --spare member -c 'member daemon >out; until [ -s out ]; do sleep 0.01; done; kill $$'
	assert_gone "$(<out)"
}
