#!/usr/bin/env bats
# sd_notify(3): what servers tell pg-handoff, and what it tells a service manager.

load ../lib/common
load ../lib/handoff

# Listens as a service manager does, and writes each message as a line of "told".
start_manager() {
	spawn /usr/bin/python3 -uc 'import socket
manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
manager.bind("manager")
while True:
    print(*manager.recv(9999).decode().split("\n"))' >told
	await test -S manager
	export NOTIFY_SOCKET=$PWD/manager
}

# The states that the manager has been told of are these.
was_told() {
	[ "$(grep -oE '(READY|RELOADING|STOPPING)=1' told | xargs)" = "$1" ]
}

await_told() {
	await was_told "$1" || fail "told: $(<told)"
}

# A server that passes each line of the fifo say.GENERATION to its NOTIFY_SOCKET.
talks='mkfifo say.$PG_GENERATION; while read -r word; do systemd-notify "$word"; echo "$word" >>said; done <>say.$PG_GENERATION & '$good

server_says() {
	echo "$2" >"say.$1"
	await grep -qsxF -e "$2" said
}

@test "a service manager hears READY, RELOADING and READY for a swap, and STOPPING" {
	start_manager
	start_handoff -l 8080 --settle 0 sh -c "$good"
	await_told READY=1
	ask --swap
	ask --stop
	await_told 'READY=1 RELOADING=1 READY=1 STOPPING=1'
	grep -qE 'RELOADING=1 MONOTONIC_USEC=[0-9]+' told
}

@test "a service manager hears READY after a swap that was rolled back, and why" {
	start_manager
	next_runs "$good"
	start_handoff -l 8080 sh next
	next_runs 'exit 9'
	run -3 ask --swap
	await_told 'READY=1 RELOADING=1 READY=1'
	await_text 'STATUS=.*exited with status 9' told
}

@test "a service manager is told of readiness only when there is some" {
	start_manager
	next_runs 'exec sleep 300'
	start_handoff -l 8080 --settle 0 --ready-timeout 1s sh next
	next_runs 'exit 9'
	run -3 ask --swap
	ask --stop
	await_told STOPPING=1
}

@test "a first generation that becomes ready after --ready-timeout is announced" {
	start_manager
	mkfifo gate
	start_handoff -l 8080 --ready-timeout 100ms sh -c "read -r _ <gate; $good"
	assert_equal "$(query ready)" false
	echo >gate
	await_told READY=1
	assert_equal "$(query ready)" true
}

@test "a first generation that binds its own port after --ready-timeout is announced, and can be swapped" {
	start_manager
	mkfifo gate
	start_handoff --settle 0 --ready-timeout 1s sh -c '[ $PG_GENERATION != 1 ] || read -r _ <gate; exec reply bind 8080 $PG_GENERATION'
	echo >gate
	await_told READY=1
	ask --swap
	serves 8080 2
}

@test "a generation gets the watchdog that was meant for pg-handoff" {
	start_manager
	spawn sh -c 'WATCHDOG_USEC=5000000 WATCHDOG_PID=$$ exec "$@"' sh pg-handoff -S ctl -l 8080 \
		sh -c 'echo $WATCHDOG_USEC $((${WATCHDOG_PID:-$$} == $$)) >seen; '"$good" 2>log
	assert_equal "$(await_line seen)" '5000000 1'
}

@test "a generation does not get a watchdog that was meant for another process" {
	WATCHDOG_USEC=5000000 WATCHDOG_PID=1 start_handoff -l 8080 sh -c 'echo $((WATCHDOG_USEC > 0 && ${WATCHDOG_PID:-$$} == $$)) >seen; '"$good"
	assert_equal "$(<seen)" 0
}

@test "the serving generation's WATCHDOG=1 and STATUS= are relayed, and its MAINPID= is not" {
	start_manager
	WATCHDOG_USEC=500000000 start_handoff -l 8080 sh -c "$talks"
	for word in MAINPID=1 WATCHDOG=1 'STATUS=3 workers'; do
		server_says 1 "$word"
	done
	await_text 'STATUS=3 workers' told
	grep -q WATCHDOG=1 told
	run ! grep MAINPID told
}

@test "a first generation that fails its health check is not announced for its READY=1" {
	start_manager
	start_handoff -l 8080 --ready 'exec:echo >>tries; false' --ready-timeout 100ms sh -c "systemd-notify --ready; $good"
	: >tries
	await sh -c '[ "$(wc -l <tries)" -ge 2 ]'
	assert_equal "$(query ready)" false
	was_told ''
}

@test "what a successor said on trial becomes the status when it commits" {
	start_manager
	start_handoff -l 8080 --settle 0 sh -c "systemd-notify STATUS=booted\$PG_GENERATION; $good"
	ask --swap
	await_text STATUS=booted2 told
}

@test "a successor's STATUS= and STOPPING=1 are not relayed while it is on trial" {
	start_manager
	start_handoff -l 8080 --settle 1h sh -c "$talks"
	kill -HUP "$handoff"
	await_state settling
	server_says 2 STATUS=successor
	server_says 2 STOPPING=1
	server_says 1 STATUS=incumbent
	await_text STATUS=incumbent told
	run ! grep -E 'successor|STOPPING' told
}

# bats test_tags=core,vm
@test "NOTIFY_SOCKET is a path, and stays open while its generation drains" {
	start_handoff -l 8080 --settle 0 sh -c 'test -S "$NOTIFY_SOCKET" || exit
		reply poll hello & trap "systemd-notify STOPPING=1; echo \$? >status.$PG_GENERATION; exit" TERM; wait'
	ask --swap
	assert_equal "$(await_line status.1)" 0
	kill "$handoff"
	assert_equal "$(await_line status.2)" 0
}

@test "READY=1 counts from a member that has changed its user and exits at once" {
	share_with_others
	start_handoff -l 8080 --settle 0 --ready notify --ready-timeout 10s \
		sh -c "${as_nobody[*]} systemd-notify --no-block --ready; $good"
	assert_equal "$(query ready)" true
	for _ in {1..20}; do
		ask --swap
	done
}

@test "a server that leaves root reaches NOTIFY_SOCKET, though root's TMPDIR is private" {
	share_with_others
	mkdir -m 700 private
	TMPDIR=$PWD/private start_handoff -l 8080 --ready notify --ready-timeout 10s sh -c "${as_nobody[*]} systemd-notify --ready; $good"
	assert_equal "$(query ready)" true
}

@test "another user cannot find NOTIFY_SOCKET without being told" {
	share_with_others
	start_handoff -l 8080 sh -c "echo \$NOTIFY_SOCKET >name; $good"
	run ! "${as_nobody[@]}" ls "$(dirname "$(<name)")"
	run ! grep -F -e "$(basename "$(<name)")" /proc/net/unix
}
