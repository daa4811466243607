#!/usr/bin/env bats
# New sockets: their addresses, flags and Unix paths.

load ../lib/common
load ../lib/adopt

# bats test_tags=core
@test "pg-adopt binds each form of address, and execs with the same pid" {
	spawn pg-adopt -l web=8080 -l '[::]:8081' -l 0.0.0.0:8081 -l localhost:8082 -l ' UDP:*:8083' \
		-l unix:sock -l ctl=unix:@name member hold >out
	assert_equal "$(await_line out)" "$pid"
	assert_equal "$(pg-status -H -o listen "$pid" | head -n 1)" \
		'127.0.0.1:8080,0.0.0.0:8081,[::]:8081,127.0.0.1:8082,udp:0.0.0.0:8083,unix:@name,unix:sock'
	grep -qzx 'LISTEN_FDNAMES=web:unknown:unknown:unknown:unknown:unknown:ctl' "/proc/$pid/environ"
	assert_equal "$(find "/proc/$pid/fd" -lname 'socket:*' -printf '%f ')" '3 4 5 6 7 8 9 '
}

@test "a new socket blocks" {
	run -0 pg-adopt -l 8001 -l udp:8002 -l unix:sock "${report[@]}"
	assert_equal "${lines[*]:0:3}" '3 8001 blocking 4 8002 blocking 5 sock blocking'
}

@test "a new socket does not block with --nonblocking, or with --export nginx" {
	run -0 pg-adopt -l 8001 --nonblocking "${report[@]}"
	assert_line '3 8001 nonblocking'
	run -0 pg-adopt -l 8001 --export nginx "${report[@]}"
	assert_line '3 8001 nonblocking'
}

@test "--blocking overrules --export nginx" {
	run -0 pg-adopt -l 8001 --blocking --export nginx "${report[@]}"
	assert_line '3 8001 blocking'
}

@test "a UDP port that another server has is refused" {
	assert_error 125 'it is in use' pg-adopt -l udp:80 env -u LISTEN_FDS pg-adopt -l udp:80 true
}

# bats test_tags=core
@test "a stale Unix path is replaced" {
	pg-adopt -l unix:sock true
	[ -S sock ]
	spawn pg-adopt -l unix:sock reply poll new
	await serves unix:sock new
}

# bats test_tags=core
@test "a live Unix path is refused, and its server sees no connection" {
	start_job live 'pg-adopt -l unix:sock member touchy'
	inode=$(stat -c %i sock)
	assert_error 125 'another process is listening' pg-adopt -l unix:sock true
	assert_equal "$(stat -c %i sock)" "$inode"
	assert_idle "$member"
}

@test "a file or a link in the place of a Unix path is never replaced" {
	echo precious >file
	pg-adopt -l unix:sock true
	ln -s sock link
	for path in file link; do
		assert_error 125 'no socket is in the way' pg-adopt -l unix:first -l "unix:$path" true
	done
	assert_equal "$(<file)" precious
	[[ -L link && ! -e first ]]
}

@test "a command that cannot be run leaves no Unix path behind" {
	assert_error 127 'cannot run' pg-adopt -l unix:sock no-such-server
	[ ! -e sock ]
}

@test "a Unix path may be 107 bytes long, and no longer" {
	longest=$(printf 'x%.0s' {1..107})
	pg-adopt -l "unix:$longest" test -S "$longest"
	assert_error 125 'at most 107 bytes' pg-adopt -l "unix:y$longest" true
}

@test "a Unix path has its mode under umask 0, and the command keeps the umask" {
	umask 0
	run -0 pg-adopt -l unix:private sh -c 'stat -c %a private; umask'
	assert_equal "${lines[*]}" '600 0000'
	run -0 pg-adopt --mode 660 -l unix:shared stat -c %a shared
	assert_output 660
}

@test "of many binders of a stale path, exactly one wins" {
	for _ in {1..10}; do
		pg-adopt -l unix:sock true
		rm -f racer*
		for racer in {1..6}; do
			spawn pg-adopt -l unix:sock member hold >"racer$racer" 2>&1
		done
		await sh -c '[ "$(cat racer* | wc -l)" -eq 6 ]'
		assert_equal "$(cat racer* | grep -c 'another process is listening')" 5
		pg-destroy -q "$(cat racer* | grep -x '[0-9]*')"
	done
}
