#!/usr/bin/env bats
# Servers with habits of their own, swapped on a socket that they are given.

load ../lib/common
load ../lib/handoff
load ../lib/fastcgi

setup() {
	cd "$BATS_TEST_TMPDIR" && cp -r "$TOP"/t/servers/* .
}

# swaps_well CHECK ADDRESS BODY COMMAND...: it answers after each of two swaps.
swaps_well() {
	spawn "${@:4}" 2>log
	await_state serving
	for _ in 1 2; do
		ask --swap || fail "$(<log)"
		"$1" "$2" "$3"
		await drained
		"$1" "$2" "$3"
	done
	ask --stop
	await_clean
}

on_8080=(pg-handoff -S ctl -l 8080 --settle 50ms)

@test "php-fpm swaps on a Unix socket, whose path it never touches, by the manual's recipe" {
	sed -i "s|127.0.0.1:8080|$PWD/unused|" php-fpm.conf
	swaps_well serves_fastcgi unix:php.sock php sh -c "exec $(recipe php-fpm | sed -E "s|php-fpm8.2|$(php_fpm) -R|; s,/(run|srv)/app,$PWD,")"
	run ! grep 'was removed' log
}

@test "php-fpm is reachable after a swap, though it removes its Unix path as it exits" {
	sed -i "s|127.0.0.1:8080|$PWD/sock|" php-fpm.conf
	start_handoff -l unix:sock -s QUIT env FPM_SOCKETS="$PWD/sock=3" "$(php_fpm)" -FR -p "$PWD" -y php-fpm.conf
	ask --swap
	await drained
	await_text 'was removed; it is back' log
	serves_fastcgi unix:sock php
}

@test "php-fpm swaps on a port" {
	swaps_well serves_fastcgi 8080 php "${on_8080[@]}" -s QUIT env FPM_SOCKETS=127.0.0.1:8080=3 "$(php_fpm)" -FR -p "$PWD" -y php-fpm.conf
}

@test "php-cgi swaps with --export stdin" {
	swaps_well serves_fastcgi 8080 php "${on_8080[@]}" --export stdin php-cgi
}

@test "fcgiwrap swaps with --export stdin" {
	SCRIPT=hello.cgi swaps_well serves_fastcgi 8080 cgi "${on_8080[@]}" --export stdin -g 1s fcgiwrap
}

@test "Starlet swaps with --export server-starter" {
	swaps_well serves 8080 psgi "${on_8080[@]}" --export server-starter plackup -s Starlet --max-workers 2 app.psgi
}

@test "Starman swaps with --export server-starter" {
	swaps_well serves 8080 psgi "${on_8080[@]}" --export server-starter -s QUIT starman --workers 2 app.psgi
}

@test "haproxy swaps under load, and loses no request" {
	spawn sh -c "exec $(recipe haproxy)" 2>log
	await_state serving
	start_load 8080
	ask --swap
	await drained
	assert_no_request_lost
	assert_equal "$(sort -u bodies)" haproxy
}

@test "Puma says READY=1 and STOPPING=1, and finishes the request in flight" {
	start_handoff -l "unix:$PWD/sock" --ready notify --settle 0 puma -b "unix://$PWD/sock" puma.ru >out
	grep -q 'Activated unix' out
	spawn client -u /slow get unix:sock >slow.out
	await test -e begun
	ask --swap
	await_text 'Gracefully stopping' out
	touch finish
	wait "$pid"
	await drained
	serves unix:sock puma
	run ! grep -i error log out
}
