#!/usr/bin/env bats
# The guard on a real pseudo-terminal.

load ../lib/common

# The ways in which a guard meets a terminal.  Each runs its arguments.
under_shell() {
	term_start
	term_type "pg-shell-guard ${*@Q}"
}

as_leader() {
	term_start pg-shell-guard "$@"
}

nested() {
	under_shell pg-shell-guard "$@"
}

as_init() {
	term_start unshare -pf --mount-proc setsid -c pg-shell-guard "$@"
}

each_way() {
	local way ways=(under_shell as_leader nested)
	[ -n "${PG_NO_NAMESPACES:-}" ] || [ "$EUID" -ne 0 ] || ways+=(as_init)
	for way in "${ways[@]}"; do
		echo "# $way"
		rm -f log out
		"$1" "$way"
		term kill-server 2>/dev/null || true
		await_clean
	done
}

interrupt_once() {
	"$1" sh -c 'exec spy log QUIT >out'
	await test -s out
	term_key C-c
	await_text INT log
	term_key "C-\\"
	await_text QUIT log
	assert_equal "$(xargs <log)" 'INT QUIT'
}

prompt() {
	"$1" sh -c 'printf "word? " >/dev/tty; read -r word </dev/tty; echo "got $word" >out'
	term_await '^word\?'
	term_type secret
	assert_equal "$(await_line out)" 'got secret'
}

hang_up() {
	"$1" sh -c 'member daemon >/dev/null; exec spy log HUP >out'
	await test -s out
	term kill-server
	await_text HUP log
}

@test "one Ctrl-C arrives once" {
	each_way interrupt_once
}

@test "a prompt on /dev/tty works" {
	each_way prompt
}

@test "a hang-up reaches the command, and ends the job" {
	each_way hang_up
}

@test "Ctrl-C ends the command, and the shell sees 130" {
	under_shell member hold
	term_await '^[0-9]+$'
	term_key C-c
	term_type 'echo "status $?"'
	term_await 'status 130'
}

job_control() {
	"$1" sh -c 'echo $$ >out; read -r line; echo "read $line"; exit 7'
	command=$(await_line out)
	term_key C-z
	term_await 'Stopped'
	in_state "$command" T
	term_type 'bg; wait %1; echo "input $?"'
	term_await "input $((128 + $(kill -l TTIN)))"
	term_type 'fg; echo "status $?"'
	await in_state "$command" S
	term_type words
	term_await 'read words'
	term_await 'status 7'
}

@test "Ctrl-Z, bg and fg work" {
	job_control under_shell
}

@test "Ctrl-Z, bg and fg work through two guards" {
	job_control nested
}

@test "with no shell above it, Ctrl-Z does not strand the command" {
	as_leader sh -c 'echo waiting; read -r line; echo "$line" >out'
	term_await waiting
	term_key C-z
	term_type still
	assert_equal "$(await_line out)" still
}

@test "a pager in the same pipeline has the terminal" {
	term_start
	term_type 'pg-shell-guard seq 100000 | LESS= less; echo "status ${PIPESTATUS[*]}"'
	term_await '^:$'
	term_key q
	term_await 'status 141 0'
}

@test "an interactive shell under the guard has job control" {
	term_start pg-shell-guard --linger 0 env PS1='inner$ ' HISTFILE= bash --norc -i
	term_type 'member hold >out'
	member=$(await_line out)
	term_key C-z
	term_await Stopped
	term_type 'bg; disown; exit'
	await_gone "$member"
}

@test "KILL to the shell's job misses the keeper, which empties the job" {
	term_start
	term_type "pg-shell-guard -c 'member daemon >out; sleep 300' &"
	member=$(await_line out)
	assert_alive "$member"
	term_type 'kill -KILL %1'
	await_gone "$member"
}

@test "Ctrl-C cuts the wait for leftovers, and the status is not 0" {
	term_start
	term_type "pg-shell-guard --linger 1h -c 'member daemon >out; echo \$\$ >shell'"
	member=$(await_line out)
	await test ! -e "/proc/$(await_line shell)"
	term_key C-c
	await_gone "$member"
	term_type 'echo "status $?"'
	term_await 'status 130'
}

@test "a job that was started in the background with no stream on the terminal can prompt after fg" {
	term_start
	term_type "pg-shell-guard -c 'read -r word </dev/tty; echo \$word' </dev/null >out 2>&1 & wait %1; fg"
	term_await '^pg-shell-guard -c'
	term_type secret
	assert_equal "$(await_line out)" secret
}

@test "Ctrl-C reaches a command that has made a group of its own" {
	under_shell timeout 300 member hold
	term_await '^[0-9]+$'
	term_key C-c
	term_type 'echo "status $?"'
	term_await 'status 130'
}
