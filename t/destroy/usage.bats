#!/usr/bin/env bats
# Command lines that are refused.

load ../lib/common

@test "bad targets get one line, and no signal is sent" {
	start_job web 'member hold'
	while IFS='|' read -r code expected words; do
		eval "set -- $words"
		assert_error "$code" "$expected" strace -qq -A -o trace -e 'trace=/kill|signal$|queueinfo|exit_group' pg-destroy "$@"
	done <<-'EOF'
		2|say what to stop|
		2|say what to stop|--all -u all
		2|neither a pid|web 0
		2|neither a pid|web ''
		2|neither a pid|web -- -1
		2|neither a pid|4294967297
		2|neither a pid|99999999999999999999
		2|unknown option -1|-1
		2|use -s 9|-9 web
		2|use -s TERM|web -TERM
		2|unknown option -x; try|-x -HUP
		2|can end a process|-s STOP web
		2|bad --group|--group 0
		2|bad --group|--group -1
		2|bad --session|--session ''
		2|bad --port|--port 65536
		2|bad --signal|-s 0 web
		2|bad --grace|-g soon web
		4|process 1|web 1
		4|group 1|--group 1
	EOF
	assert_equal "$(grep -vc exit_group trace) $(grep -c exit_group trace)" '0 20'
	assert_alive "$member"
}
