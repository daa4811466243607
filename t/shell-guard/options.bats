#!/usr/bin/env bats
# The command line, and the mistakes that people make on it.

load ../lib/common

@test "a command that cannot be executed gives 126, and why" {
	echo true >script
	assert_error 126 'Permission denied' pg-shell-guard ./script
}

@test "a command that is not found gives 127, and the likely mistake" {
	assert_error 127 "cannot run 'no-such-program'" pg-shell-guard no-such-program
	assert_error 127 'put sh -c before it' pg-shell-guard 'PORT=1 npm start'
	assert_error 127 'an option missing' pg-shell-guard 5s sleep 1
}

@test "what follows the string of -c is ARG0 and the arguments" {
	run -0 pg-shell-guard -c 'echo "$0|$1|$2"' zero -t 'a b'
	assert_output 'zero|-t|a b'
	run -0 pg-shell-guard '--command=echo "$0|$1"' -- one
	assert_output '--|one'
}

@test "-e reaches the shell, before or after the c" {
	for flags in -ec -ce; do
		run -1 pg-shell-guard "$flags" 'echo hi; false; true'
		assert_output hi
	done
}

@test "--shell chooses the shell" {
	run -0 pg-shell-guard --shell bash -c 'echo "${BASH_VERSION:+bash}"'
	assert_output bash
}

@test "options after the command are the command's" {
	run -0 pg-shell-guard echo -q --help
	assert_output '-q --help'
}

@test "bad input gets one line and 125, and nothing starts" {
	spawn true
	wait "$pid"
	while IFS='|' read -r expected words; do
		read -ra options <<<"$words"
		assert_error 125 "$expected" pg-shell-guard "${options[@]}" touch ran </dev/null 5</dev/null
	done <<-EOF
		unknown option -x|-x
		option --nonsense|--nonsense
		takes no value|--quiet=yes
		bad --timeout 'soon'|-t soon
		bad --timeout '-1'|-t -1
		bad --grace '1e3'|-g 1e3
		bad --linger '1,5'|--linger 1,5
		at most 36500d|-t 99999999999999999999
		bad --signal 'TREM'|-s TREM
		bad --signal '0'|-s 0
		bad --signal '65'|-s 65
		bad --owner '4294967297'|-o 4294967297
		bad --owner '0'|-o 0
		process $pid, is not running|-o $pid
		Bad file descriptor|--owner-fd 99
		never hangs up|--owner-fd 0
		not all digits|-n 123
		1 to 64 bytes|-n $(printf 'x%.0s' {1..65})
		cannot write the report to 'no/such'|--report no/such
		options go before -c|-c true -t 5
		one owner|-o none -o 1
		one owner|-o parent --owner-env UNSET
		there is no -c|-e
		there is no -c|--shell bash
		only -e may be joined|-cx
		bad --spare|--spare /usr/bin/ssh-agent
		the limit is 64|$(printf -- '--spare x %.0s' {0..64})
		bad --status-fd '1'|--status-fd 1
		cannot use --status-fd 99|--status-fd 99
		not open for writing|--status-fd 5
		bad PATH=|--owner-env PATH
	EOF
	assert_error 125 'no command' pg-shell-guard
	assert_error 125 '--timeout needs a value' pg-shell-guard -t
	assert_error 125 '\x1b[2J\x0a' pg-shell-guard -t $'\e[2J\n' true
	[ ! -e ran ]
}

@test "durations are taken as people type them" {
	for duration in 10 1.5 .5 5. 250ms 30S ' 2 m ' 1h 1d inf INF $'7\r'; do
		pg-shell-guard -g "$duration" true
	done
}

@test "signals are taken as people type them" {
	for signal in USR1 usr1 sigusr1 SIGUSR1 10 ' Usr1 '; do
		run -138 pg-shell-guard -t 1ms --preserve-status -s "$signal" sleep 300
	done
}

@test "every name that kill -l lists is taken" {
	for name in $(kill -l | grep -o 'SIG[^[:space:]]*' | grep -v STOP) $(env kill -l | sed 's/STOP//'); do
		pg-shell-guard -s "$name" true
	done
	run -$((128 + 63)) pg-shell-guard -t 1ms --preserve-status -s RTMAX-1 sleep 300
}
