#!/usr/bin/env bats
# The table, on a terminal and in a pipe.

load ../lib/common

@test "the table fits the terminal" {
	start_job web "pg-adopt -l 3000 member hold # $(printf 'long %.0s' {1..60})"
	for width in 80 200; do
		COLUMNS_WANTED=$width term_run pg-status web
		term_await '└─member hold'
		run -0 term capture-pane -p -J -S -
		assert_line -n 1 --regexp '127.0.0.1:3000 sh -c pg-adopt'
		assert_equal "$(LC_ALL=C.UTF-8 wc -L <<<"$output")" "$width"
		term kill-server
		await not test -d "/proc/$(pgrep tmux || echo none)"
	done
}

start_wide() {
	start_job "$(printf 'né%.0s' {1..20})" "exec pg-adopt $(printf ' -l %d' {3000..3009}) member hold"
}

@test "at 80 columns, a long LISTEN and NAME are cut, and COMMAND keeps its room" {
	start_wide
	COLUMNS_WANTED=80 term_run pg-status "$guard"
	term_await '└─member hold'
	run -0 term capture-pane -p -J -S -
	assert_line -n 1 --regexp '^néné[^ ]*\+ .* 127.0.0.1:3000[^ ]*\+ member hold *$'
}

@test "on a terminal in the C locale, what is not ASCII is escaped" {
	start_job 'wéb' 'exec member name €'
	term_run env LC_ALL=C pg-status
	term_await ' w.xc3.xa9b .* member name .xe2.x82.xac'
}

@test "in a pipe, nothing is cut" {
	start_wide
	run -0 env COLUMNS=80 LC_ALL=C.UTF-8 pg-status -H
	assert_output --regexp ' (né){20} .*,127.0.0.1:3009 member hold$'
}

@test "columns are chosen in any letter case" {
	start_job web 'member hold'
	assert_equal "$(pg-status -o 'Name, PID' | xargs)" "NAME PID web $guard"
}

@test "columns that are added go before COMMAND" {
	start_job web 'member hold'
	run -0 pg-status -o +user,sid
	assert_line -n 0 --regexp 'LISTEN +USER +SID +COMMAND$'
}

@test "any bytes survive in a name, an argument and a socket's path" {
	nasty=$'a) S 1 (\n\e[2J"\\\xff\xc3'
	start_job "$nasty" 'pg-adopt -l "unix:$PG_JOB_NAME" member name "$PG_JOB_NAME"'
	expected='"a) S 1 (\n\u001b[2J\"\\\ufffd\ufffd"'
	for words in env 'deny ENOSYS'; do
		read -ra how <<<"$words"
		run -0 "${how[@]}" pg-status -J "$nasty"
		iconv -f UTF-8 -t UTF-8 <<<"$output"
		assert_json ".jobs[0] | .name == $expected and .listens[0].address == $expected
			and .members[-1].argv[2] == $expected and .members[-1].name == ($expected | .[:15])"
	done
	for locale in C C.UTF-8; do
		LC_ALL=$locale run -0 pg-status "$nasty"
		assert_equal "${#lines[@]}" 4
		LC_ALL=C run -1 grep '[^ -~]' <<<"$output"
	done
}

@test "a character that reverses the direction of text is escaped" {
	start_job $'a\xe2\x80\xaeb' 'member name "$PG_JOB_NAME"'
	LC_ALL=C.UTF-8 run -0 pg-status -H -o name,command "$guard"
	assert_line -n 0 --partial 'a\xe2\x80\xaeb '
	refute_output --partial $'\xe2\x80\xae'
}

@test "a reader that has left is no error" {
	start_job web 'member hold'
	run -0 python3 -c '
import os, subprocess
r, w = os.pipe()
os.close(r)
for restore in True, False:
    subprocess.call(["pg-status"], stdout=w, restore_signals=restore)'
	assert_output ''
}

@test "output that cannot be written is a failure" {
	start_job web 'member hold'
	assert_error 3 'No space left' sh -c 'pg-status >/dev/full'
}
