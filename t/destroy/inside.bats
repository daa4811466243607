#!/usr/bin/env bats
# Run from inside what it destroys, pg-destroy finishes and prints its result.

load ../lib/common

# own_job_destroy COMMAND COUNTS: runs it in a job named web, beside a daemon.
own_job_destroy() {
	run pg-shell-guard -n web -g 1h -c "member daemon >out; $1 >result; sleep 300"
	await_text "^web .*: $2; scope job$" result
	await_clean
}

outer_job_destroy() {
	run pg-shell-guard -n outer -c "member daemon >out; pg-shell-guard -c 'pg-destroy $1 outer >result; sleep 300'; sleep 300"
	await_text '^outer .*scope job$' result
	await_clean
}

# Two of this program stop the job that they are in; its shell ends by itself.
two_destroy() {
	mkfifo gate
	spawn pg-shell-guard -g 1h -c "trap '' TERM; $1 --self >first & $1 --self >second & read -r _ <gate"
	await sh -c "[ \$(ls -l \$(pgrep -f '^$1 ' | sed 's|.*|/proc/&/fd|') | grep -c memfd) -eq 2 ]"
	echo >gate
	await_text 'scope job' first
	await_text 'scope job' second
}

# bats test_tags=core
@test "--self stops the job around it" {
	own_job_destroy 'pg-destroy --self' '2 stopped, 0 killed'
}

@test "a member without PG_JOB stops its own job by name" {
	own_job_destroy 'env -u PG_JOB pg-destroy web' '2 stopped, 0 killed'
}

# bats test_tags=core
@test "-f --self kills all of the job but itself" {
	own_job_destroy 'pg-destroy -f --self' '0 stopped, 2 killed'
}

@test "a renamed copy stops the job around it" {
	cp "$BUILD/bin/pg-destroy" zap
	own_job_destroy './zap --self' '2 stopped, 0 killed'
}

# bats test_tags=core
@test "a member of a nested job stops the outer one" {
	outer_job_destroy '-g 1h'
}

@test "a member of a nested job kills the outer one with -f" {
	outer_job_destroy -f
}

@test "--self works with a session id of 0" {
	need_namespaces
	run unshare -pf --mount-proc pg-shell-guard -c 'ps -o sid= $$ >sid; pg-destroy --self >result; sleep 300'
	assert_equal "$(xargs <sid)" 0
	await_text 'scope job$' result
}

@test "--self works when its own stat file cannot be read" {
	need_namespaces
	run pg-shell-guard -c 'unshare -m sh -c "mount --bind /dev/null /proc/\$\$/stat && exec pg-destroy --self" >result; sleep 300'
	await_text 'scope job$' result
}

# bats test_tags=core
@test "a member of an unguarded tree stops it" {
	run setsid -w sh -c 'sleep 300 & pg-destroy $$ >result; sleep 300'
	await_text 'sh .*: 2 stopped, 0 killed; scope tree$' result
	await_clean
}

@test "typed into a guarded interactive shell, it says what it waits for, then its result" {
	term_start
	term_type "PS1='inner$ ' pg-shell-guard -n desk -g 1500ms bash --norc -i"
	term_await '^inner\$'
	term_type 'pg-destroy --self'
	term_await 'desk .*: waiting up to 1s more for bash \([0-9]+\)'
	term_await 'desk .*: 0 stopped, 1 killed; scope job'
}

# bats test_tags=vm
@test "the children that it took over by exec are members of the tree" {
	run sh -c 'sh -c "member hold >out & until [ -s out ]; do sleep 0.01; done; exec pg-destroy \$PPID >result"; :'
	await_text 'scope tree$' result
	assert_gone "$(<out)"
}

@test "the children that it took over by exec are members of the job" {
	run pg-shell-guard -g 1h -c 'member hold >out & until [ -s out ]; do sleep 0.01; done
		exec pg-destroy --self >result'
	assert_equal "$(cut -d : -f 2 result)" ' 1 stopped, 0 killed; scope job'
}

@test "as an inner guard's command, it outlasts -f to the outer job" {
	run pg-shell-guard -n outer pg-shell-guard sh -c 'exec pg-destroy -f outer >result'
	await_text 'scope job$' result
}

@test "as a guard's command, it outlasts -f to the tree around that guard" {
	run sh -c 'for i in $(seq 30); do sleep 300 & done; pg-shell-guard pg-destroy -f $$ >result; :'
	await_text '31 killed; scope tree$' result
	await_clean
}

@test "two from inside one job do not wait for each other" {
	two_destroy pg-destroy
}

@test "two renamed copies from inside one job do not wait for each other" {
	cp "$BUILD/bin/pg-destroy" zap
	two_destroy ./zap
}
