#!/usr/bin/env bats
# Selecting by name, id, pid, group and session.

load ../lib/common
load status

# bats test_tags=core
@test "a name, an id and either guard's pid select the same members" {
	start_job other 'member hold'
	start_job web 'env -i "$(command -v member)" daemon; exec sleep 300'
	await pgrep -P "$keeper" -x sleep
	id=$(id_of "$keeper")
	expected=$(pgrep -P "$keeper" | sort -n | xargs)
	for selector in web "$id" "${id^^}" "$guard" "$keeper" "web $guard" 'web web'; do
		# shellcheck disable=SC2086
		run -0 pg-status -J $selector
		assert_json '[.jobs[].name] == ["web"]'
		assert_equal "$(jq '.jobs[0].members[].pid' <<<"$output" | sort -n | xargs)" "$expected"
	done
}

@test "several names are shown in the order given" {
	start_job other 'member hold'
	start_job web 'member hold'
	run -0 pg-status -J web other
	assert_json '[.jobs[].name] == ["web", "other"]'
}

@test "a name matches only in its own letter case" {
	start_job web 'member hold'
	assert_error 1 "no job is named 'Web'" pg-status Web
}

@test "a pattern that matches no name is told that names are not patterns" {
	start_job web 'member hold'
	assert_error 1 'names are not patterns' pg-status 'we*'
	assert_error 1 'names are not patterns' pg-destroy '^web$'
	assert_alive "$member"
}

start_tree() {
	spawn setsid sh -c 'sh -c "setsid member hold; :" & wait' >out
	member=$(await_line out)
}

# bats test_tags=core
@test "a pid that is no guard's selects a tree, which is drawn as one" {
	start_tree
	run -0 pg-status -H -o pid,command "$pid"
	assert_line -n 3 --regexp "^ *$member     \`-member hold$"
}

# bats test_tags=core
@test "a group and a session are selected with their descendants" {
	start_tree
	for option in --group --session; do
		run -0 pg-status -J $option "$pid"
		assert_json ".jobs[0] | .id == null and .name == null and .kind == \"${option#--}\" and .members[2].pid == $member"
	done
}

@test "an option narrows what the operands select" {
	start_tree
	pg-status -q "$pid" --group "$member"
	run -1 pg-status -q "$pid" --group "$$"
	assert_output ''
}

# The program is counted, not timed.
opens() {
	strace -f -qq -e trace=openat -o trace "$@" >out
	wc -l <trace
}

# bats test_tags=unsanitized
@test "a chain whose every pid is given, youngest first, is one tree and is read once" {
	spawn crowd deep 100 >top
	await test -s top
	mapfile -t chain < <(pgrep -x crowd | sort -rn)
	(($(opens pg-status -J "${chain[@]}") < 20 * 100))
	assert_json "[.jobs[] | .pid, (.members | length)] == [$pid, 100]" out
}

# bats test_tags=core
@test "--self is the innermost job, with or without PG_JOB" {
	run -0 pg-shell-guard -n outer pg-shell-guard -n inner -c 'env -u PG_JOB pg-status -J --self; :'
	assert_json '[.jobs[].name] == ["inner"] and ([.jobs[0].members[].name] == ["sh"])'
}

@test "--self outside a job does not believe PG_JOB" {
	start_job web 'member hold'
	assert_error 1 'not inside a job' env PG_JOB="$(id_of "$keeper")" pg-status --self
}

@test "misuse gets one line and the status 2" {
	assert_error 2 'expected some of ID,NAME' pg-status -o nmae
	assert_error 2 'needs something to wait for' pg-status --wait 1
	assert_error 2 "bad --wait 'web'" pg-status --wait web
	assert_error 2 "bad --user" pg-status -u no-such-user
	assert_error 2 'given twice' pg-status --port 1 --port 2
	assert_error 2 'bad --socket' pg-status --socket ''
}
