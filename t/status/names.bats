#!/usr/bin/env bats
# Which jobs a name matches, for pg-status and pg-destroy alike.

load ../lib/common
load status

# A script that starts a job named web, and writes its member's pid to a file.
web() {
	echo "pg-shell-guard -q -n web member hold >$1 & until [ -s $1 ]; do sleep 0.01; done"
}

# Runs a script as a job's command; what it leaves running is no failure.
in_job() {
	pg-shell-guard -q --linger 0 -c "$1"
}

# The pids of the members that pg-status web shows, as a command.
shown="pg-status -J web | jq '.jobs[].members[].pid'"

# bats test_tags=core
@test "one CI job does not stop another's job of the same name" {
	start_job other "$(web theirs); cat theirs; wait"
	run -0 in_job 'pg-destroy --missing-ok web'
	assert_alive "$member"
}

@test "one CI job's wait is not ended by another's server of the same name" {
	start_job other 'pg-shell-guard -n web pg-adopt -l 3000 member hold'
	pg-status -q web --port 3000
	assert_error 1 'only inside another job' in_job 'pg-status -q --wait 50ms web --port 3000'
}

# bats test_tags=core
@test "two CI jobs that both have a web each stop their own" {
	start_job other "$(web theirs); cat theirs; wait"
	run -0 in_job "$(web ours); pg-destroy web && ! kill -0 \$(cat ours)"
	assert_gone "$(<ours)"
	assert_alive "$member"
}

@test "from inside a job, a name matches at any depth below" {
	run -0 in_job "pg-shell-guard -q -c '$(web deep); wait' & until [ -s deep ]; do sleep 0.01; done; $shown"
	assert_output "$(<deep)"
}

@test "from inside a job, a name matches a job at the top level" {
	start_job web 'exec member hold'
	run -0 in_job "pg-shell-guard pg-status -J web | jq '.jobs[].members[].pid'"
	assert_output "$member"
}

@test "a job beside ours hides one of its name at the top level" {
	start_job web 'exec member hold'
	run -0 in_job "$(web beside); pg-shell-guard $shown"
	assert_output "$(<beside)"
}

@test "a job below ours hides one of its name beside ours" {
	echo "$(web below); $shown" >inner
	run -0 in_job "$(web beside); pg-shell-guard -q --linger 0 sh inner"
	assert_output "$(<below)"
}

@test "of two jobs below ours, the shallower has the name" {
	run -0 in_job "pg-shell-guard -q -c '$(web deep); wait' & until [ -s deep ]; do sleep 0.01; done; $(web near); $shown"
	assert_output "$(<near)"
}

@test "two jobs that are equally near still need --all" {
	run -4 in_job "$(web one); $(web two); pg-destroy web"
	assert_output --partial 'several jobs are named'
}

@test "from outside any job, a name matches everywhere" {
	start_job one "$(web first); cat first; wait"
	start_job two "$(web second); cat second; wait"
	assert_equal "$(sh -c "$shown")" "$(cat first second)"
}

@test "an id matches inside another's job" {
	start_job other "$(web theirs); cat theirs; wait"
	in_job "pg-destroy -q $(id_of "$(parent_of "$member")")"
	assert_gone "$member"
}

start_abandoned() {
	start_job lost 'member daemon; exec sleep 300'
	abandon
}

@test "an abandoned job's name matches only with --abandoned" {
	start_abandoned
	assert_error 1 'add --abandoned' pg-status lost
	run -0 pg-status -J --abandoned lost
	assert_json "any(.jobs[0].members[]; .pid == $member)"
}

@test "a live job's name does not match with --abandoned" {
	start_job web 'member hold'
	assert_error 1 "no abandoned job is named 'web'" pg-status --abandoned web
}

@test "--missing-ok refuses while an abandoned job has the name" {
	start_abandoned
	assert_error 4 '--abandoned' pg-destroy -q --missing-ok lost
	assert_alive "$member"
	pg-destroy -q --abandoned lost
	assert_gone "$member"
	pg-destroy -q --missing-ok lost
}

@test "--missing-ok passes over an abandoned job inside another's job" {
	start_job other 'pg-shell-guard -n lost -c "member daemon; exec sleep 300"; exec sleep 300'
	keeper=$(parent_of "$member") guard=$(parent_of "$keeper")
	abandon
	pg-status -q --abandoned lost
	in_job 'pg-destroy --missing-ok lost'
	assert_alive "$member"
}

start_theirs() {
	share_with_others
	spawn "${as_nobody[@]}" pg-shell-guard -n theirs member hold >out
	member=$(await_line out)
}

@test "another user's job matches only with --user" {
	start_theirs
	assert_error 1 '--user all' pg-status theirs
	pg-status -q -u nobody theirs
	pg-status -q -u all theirs
}

@test "--user alone lists that user's jobs" {
	start_theirs
	start_job ours 'member hold'
	assert_equal "$(pg-status -H -o name -u 65534)" theirs
}

@test "--missing-ok says that another user's job has the name" {
	start_theirs
	assert_error 0 "another user's" pg-destroy --missing-ok theirs
	assert_alive "$member"
}
