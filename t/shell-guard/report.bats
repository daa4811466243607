#!/usr/bin/env bats
# --report and --status-fd.

load ../lib/common

@test "a report to /dev/stdout follows the output, and erases none of it" {
	echo earlier >log
	pg-shell-guard --report /dev/stdout echo during >>log
	assert_equal "$(cut -c 1-7 log | xargs -d '\n')" 'earlier during {"id": '
}

@test "a report that cannot be written turns 0 into 125" {
	assert_error 125 'No space left' pg-shell-guard --report /dev/full true
}

@test "a report is at its path although the command replaced the folder" {
	mkdir out
	run -0 pg-shell-guard --report out/r.json -c 'rm -r out; mkdir out'
	assert_json '.status == 0' out/r.json
}

@test "a report whose folder is gone turns 0 into 125" {
	mkdir out
	assert_error 125 "report to '$PWD/out/r.json'" pg-shell-guard --report "$PWD/out/r.json" rm -r out
}

@test "a report can go to a descriptor's path" {
	pg-shell-guard --report /dev/fd/5 true 5>report
	assert_json '.status == 0' report
}

@test "a report is written when the standard descriptors are closed" {
	pg-shell-guard --report report --linger 0 -c 'sleep 300 &' <&- >&- 2>&-
	assert_json '.status == 0' report
}

@test "the report says that the front was killed" {
	start_job web 'member hold' --report report
	kill -KILL "$guard"
	await_gone "$keeper"
	assert_json '.reason == "guard-killed" and .scope == "job"' report
}

@test "the report says that the keeper was killed" {
	start_job web 'member hold' --report report
	kill -KILL "$keeper"
	reap "$guard"
	assert_equal "$status" 137
	assert_json '.reason == "keeper-killed" and .scope == "job"' report
}

@test "the report counts the time, CPU and memory of an orphan" {
	run -3 pg-shell-guard --linger 1h --report report -c 'python3 -c "
import time
held = b\"x\" * 50_000_000
while time.process_time() < 0.3: pass
time.sleep(0.5)" & exit 3'
	assert_json '.cpu >= 0.3 and .elapsed >= .cpu + 0.4 and .elapsed < 100 and .command_status == 3
		and .max_rss > 50e6 and .max_rss < 100e6' report
}

# bats test_tags=core
@test "--status-fd names the job's processes at the start, and has the report at the end" {
	start_job web 'exec member hold' --status-fd 5 --report report 5>status
	output=$(await_line status)
	assert_json ". == {id: \"$(cut -c 4- "/proc/$keeper/comm")\", name: \"web\", keeper: $keeper, command: $member}"
	kill "$guard"
	reap "$guard"
	assert_equal "$(tail -n +2 status | jq -c 'del(.cpu)')" "$(jq -c 'del(.cpu)' report)"
}

@test "the command does not inherit --status-fd" {
	run -0 pg-shell-guard --status-fd 5 test ! -e /proc/self/fd/5 5>status
}

@test "a full --status-fd delays nothing" {
	mkfifo full
	exec 5<>full
	run -1 dd if=/dev/zero of=full oflag=nonblock bs=4096 count=1000
	run -7 pg-shell-guard --status-fd 5 -c 'exit 7'
}

@test "a --status-fd with no reader changes nothing" {
	run -7 python3 -c '
import os, subprocess
r, w = os.pipe()
os.close(r)
exit(subprocess.call(["pg-shell-guard", "--status-fd", str(w), "-c", "sleep 0.1; exit 7"], pass_fds=[w]))'
}

@test "a large report reaches a --status-fd that is read only after the exit" {
	run -0 python3 -c '
import json, os, subprocess
r, w = os.pipe()
subprocess.call(["pg-shell-guard", "-q", "-t", "1", "--status-fd", str(w), "member", "hold"] + ["x" * 50000] * 4,
    pass_fds=[w], stdout=subprocess.DEVNULL)
os.close(w)
print(len(json.loads(open(r).readlines()[1])["running"][0]["argv"]))'
	assert_output 6
}
