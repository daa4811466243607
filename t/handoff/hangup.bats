#!/usr/bin/env bats
# Closing the terminal never deploys.

load ../lib/common
load ../lib/handoff

# Types the line into a shell on a terminal, waits for the server, and sets $handoff.
start_on_terminal() {
	next_runs "$good"
	term_start
	term_type "$1"
	await_state serving
	handoff=$(query supervisor)
	shell=$(term display -p '#{pane_pid}')
}

close_terminal() {
	term kill-server
	await_gone "$shell"
}

@test "closing the terminal stops a pg-handoff in the foreground" {
	start_on_terminal 'pg-handoff -S ctl -l 8080 sh next 2>log'
	close_terminal
	await_clean
	run ! grep 'generation 2' log
	[ ! -e ctl ]
}

@test "closing the terminal stops a pg-handoff in the background" {
	start_on_terminal 'pg-handoff -S ctl -l 8080 sh next 2>log &'
	close_terminal
	await_clean
	run ! grep 'generation 2' log
}

@test "closing the terminal does not deploy through a wrapper that passes HUP on" {
	start_on_terminal 'timeout 1h pg-handoff -S ctl -l 8080 sh next 2>log &'
	freeze "$handoff"
	close_terminal
	kill -CONT "$handoff"
	await_clean
	run ! grep 'generation 2' log
}

@test "closing the terminal does nothing to a pg-handoff under nohup" {
	start_on_terminal 'nohup pg-handoff -S ctl -l 8080 sh next >log 2>&1 &'
	close_terminal
	assert_equal "$(query state) $(query generation)" 'serving 1'
	serves 8080 1
}

@test "kill -HUP swaps, also from the shell on pg-handoff's terminal" {
	start_on_terminal 'pg-handoff -S ctl -l 8080 sh next 2>log &'
	term_type 'kill -HUP $!'
	await serves 8080 2
}

@test "kill -HUP swaps under nohup, after the terminal has closed" {
	start_on_terminal 'nohup pg-handoff -S ctl -l 8080 sh next >log 2>&1 &'
	close_terminal
	in_phase serving
	kill -HUP "$handoff"
	await serves 8080 2
}

@test "a login shell that sends HUP to its jobs as it exits does not deploy" {
	start_on_terminal 'nohup pg-handoff -S ctl -l 8080 sh next >log 2>&1 &'
	term_type 'exec 2>/dev/null; kill -HUP $$'
	await_gone "$shell"
	assert_equal "$(query state) $(query generation)" 'serving 1'
}
