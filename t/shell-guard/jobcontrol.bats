#!/usr/bin/env bats
# Signals to a shell's whole job, and the terminal after a job has been stopped.

load ../lib/common
load lib

has_witnesses() {
	[ "$(pgrep -cx pg-witness)" -eq "$1" ]
}

# in_background GUARDS LINE: types the line, whose spy logs to "log".
in_background() {
	term_start
	term_type "$2 &"
	await test -s out
	await has_witnesses "$1"
	front=$(pgrep -ox pg-shell-guard)
}

# Once a signal that was sent later has come through, any copy would have too.
assert_signals() {
	kill -WINCH "$front"
	await_text WINCH log
	assert_equal "$(grep -vE 'CONT|WINCH' log | xargs)" "$1"
}

@test "kill %1 delivers TERM once, and also to members outside the group" {
	in_background 1 "pg-shell-guard -g 1h -c '(setsid spy apart.log >apart &); exec spy log >out'"
	await test -s apart
	term_type 'kill %1'
	await_text TERM apart.log
	assert_signals TERM
}

@test "kill %1 delivers TERM once through two guards" {
	in_background 2 'pg-shell-guard -g 1h pg-shell-guard -g 1h spy log >out'
	term_type 'kill %1'
	await_text TERM log
	assert_signals TERM
}

@test "kill %1 is followed by the stop signal, if that is another" {
	in_background 1 'pg-shell-guard -g 1h -s USR1 spy log >out'
	term_type 'kill %1'
	await_text USR1 log
	await_text TERM log
}

@test "a signal to the shell's job arrives once, and so does the next to the guard alone" {
	in_background 1 'pg-shell-guard spy log >out'
	term_type 'kill -HUP %1'
	await_text HUP log
	assert_signals HUP
	: >log
	kill -HUP "$front"
	assert_signals HUP
}

@test "TERM to the guard alone reaches the command on a terminal" {
	in_background 1 'pg-shell-guard -g 1h spy log >out'
	kill "$front"
	await_text TERM log
	assert_signals TERM
}

@test "signals are still forwarded after STOP to the group and CONT to the guard" {
	in_background 1 'pg-shell-guard -g 1h spy log >out'
	kill -STOP "$(pgrep -x pg-witness)"
	kill -USR1 "$front"
	assert_signals USR1
}

@test "the witness ends with the front" {
	in_background 1 'pg-shell-guard spy log >out'
	witness=$(pgrep -x pg-witness)
	kill -KILL "$front"
	await_gone "$witness"
}

# Runs a script on a terminal, with no interactive shell to tidy up after it.
term_script() {
	echo "$1" >script
	term_run sh script
}

@test "the terminal's modes are restored after a timeout" {
	term_script 'stty -g >before; pg-shell-guard -t 1 -c "stty raw -echo; stty -g >during; sleep 300" | cat; stty -g >after'
	assert_equal "$(await_line after)" "$(<before)"
	[ "$(<during)" != "$(<before)" ]
}

@test "the terminal's modes are restored after pg-destroy" {
	term_script 'stty -g >before; pg-shell-guard -n raw -c "stty raw -echo; member hold >out"; stty -g >after'
	await test -s out
	pg-destroy -q raw
	assert_equal "$(await_line after)" "$(<before)"
}

@test "modes that a command sets before it ends by itself are kept" {
	term_script 'pg-shell-guard stty -echo; stty -a >after'
	await_text ' -echo ' after
}

@test "a pager's modes are kept after a timeout" {
	term_script '(pg-shell-guard -t 1 -c "touch started; seq 1000; sleep 300"; touch ended) |
		(until [ -e started ]; do sleep 0.01; done; LESS= exec less); echo left the pager'
	term_await '^:'
	await test -e ended
	term_key q
	term_await 'left the pager'
}

@test "a script can read the terminal after a timeout has ended an interactive shell" {
	echo 'pg-shell-guard -t 1 -g 0 bash --norc -i; echo asking; read -r word; echo "$word" >out' >script
	term_start
	term_type 'sh script'
	term_await 'asking$'
	term_type answer
	assert_equal "$(await_line out)" answer
}

@test "Ctrl-Z in the wait for leftovers gives the prompt back, and loses no output" {
	mkfifo gate
	term_start
	term_type "pg-shell-guard --linger 3s bash -c 'echo data > >(read -r _ <gate; cat >out); echo \$\$ >shell'"
	await test -s shell
	await_lingering "$(pgrep -ox pg-shell-guard)"
	term_key C-z
	term_await Stopped
	sleep 4 # past --linger
	term_type 'fg; echo "status $?"'
	timeout 20 sh -c 'echo >gate'
	term_await 'status 0'
	assert_equal "$(<out)" data
}

@test "Ctrl-Z stops the clock of a plain leftover" {
	mkfifo gate
	term_start
	term_type "pg-shell-guard --fail-on-leak --linger 4s -c '(: >gate; sleep 0.5) & echo \$\$ >shell'"
	await test -s shell
	await_lingering "$(pgrep -ox pg-shell-guard)"
	term_key C-z
	term_await Stopped
	sleep 5 # past --linger
	term_type 'fg; echo "status $?"'
	timeout 20 cat gate
	term_await 'status 0'
}

@test "Ctrl-C in the grace period brings KILL at once" {
	term_start
	term_type 'pg-shell-guard -t 1 -g 1h spy log; echo "status $?"'
	await_text TERM log
	term_key C-c
	term_await 'status 124'
}

@test "the Ctrl-C that kills the caller does not also cut the grace period" {
	term_start
	echo 'pg-shell-guard -g 1h spy log >out & wait' >script
	term_type 'sh script'
	await test -s out
	term_key C-c
	await_text TERM log
	assert_idle "$(<out)"
}
