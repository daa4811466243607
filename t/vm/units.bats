#!/usr/bin/env bats
# The manuals' systemd units, under a real systemd.

load ../lib/common
load ../lib/handoff

setup() {
	mkdir -p /srv/app && cd /srv/app || return
	since=$(date +%s.%6N)
}

teardown() {
	systemctl stop app.service app.socket 2>/dev/null || true
	journal
	systemctl reset-failed
	cd / && rm -rf /srv/app /run/systemd/system/app.*
}

journal() {
	journalctl -q -o cat -u app --since "@$since"
}

property() {
	systemctl show -P "$1" app
}

# install_unit RECIPE [LINE...]
install_unit() {
	{ recipe "$1" && printf '%s\n' "${@:2}"; } >/run/systemd/system/app.service
	systemctl daemon-reload
}

# A release that binds its own port, and leaves a daemon if it can.
deploy() {
	release "$1" "member daemon >/dev/null; exec reply bind 3000 $1"
}

assert_stops_cleanly() {
	systemctl stop app
	assert_equal "$(property Result) $(property ActiveState)" 'success inactive'
	run ! pgrep -x 'reply|member'
}

# Start, reload, a broken reload and stop, with these lines added to the unit.
lives_well() {
	install_unit own-port "$@"
	deploy one
	systemctl start app
	serves 3000 one
	deploy two
	systemctl reload app
	serves 3000 two
	release broken 'exit 9'
	run ! systemctl reload app
	serves 3000 two
	assert_equal "$(property ActiveState)" active
	assert_regex "$(property StatusText)" 'exited with status 9'
	user=$(ps -o uid= -p "$(pgrep -nx reply)")
	assert_stops_cleanly
}

@test "a unit with User= starts, reloads, survives a broken reload and stops" {
	lives_well
	((user == $(id -u www-data)))
}

@test "a unit with DynamicUser= and a system call filter starts, reloads and stops" {
	lives_well User= DynamicUser=yes "$(recipe call-filter)"
	((user > 60000))
}

@test "under a bare @system-service, a server that binds for itself is refused with the way out" {
	install_unit own-port SystemCallFilter=@system-service
	deploy one
	run ! systemctl start app
	assert_equal "$(property ExecMainStatus)" 125
	journalctl --sync
	assert_regex "$(journal)" 'SystemCallFilter=seccomp pidfd_getfd'
}

@test "a socket unit's server reloads under a bare @system-service, with WorkingDirectory= for -C" {
	printf '%s\n' '[Socket]' ListenStream=127.0.0.1:3000 >/run/systemd/system/app.socket
	install_unit own-port SystemCallFilter=@system-service WorkingDirectory=/srv/app/current \
		ExecStart= 'ExecStart=pg-handoff -S /run/app/ctl ./server'
	release one
	systemctl start app.socket
	serves 3000 'one one'
	await systemctl -q is-active app
	release two
	systemctl reload app
	await serves 3000 'two two'
	assert_stops_cleanly
}

@test "the watchdog spares a healthy service through a reload, and ends one that falls silent" {
	install_unit own-port WatchdogSec=5 Restart=no
	release one 'while [ ! -e /srv/app/silent ]; do [ -z "$WATCHDOG_USEC" ] || systemd-notify WATCHDOG=1; sleep 0.5; done &
		exec reply bind 3000 $PG_GENERATION'
	systemctl start app
	systemctl reload app
	# That nothing happens can only be seen by waiting for longer than the watchdog.
	sleep 7
	serves 3000 2
	touch silent
	await systemctl -q is-failed app
	assert_equal "$(property Result)" watchdog
	await not pgrep -x reply
}

@test "a first generation that is ready only after --ready-timeout starts the unit" {
	install_unit own-port TimeoutStartSec=30 ExecStart= \
		'ExecStart=pg-handoff -S /run/app/ctl -C /srv/app/current --ready-timeout 100ms ./server'
	release one 'sleep 2; exec reply bind 3000 one'
	systemctl start app
	serves 3000 one
}

@test "the guard as ExecStart passes READY=1 on, and its server gets one TERM" {
	install_unit guard-service
	release one 'member daemon >/dev/null; systemd-notify --ready
		trap "echo TERM >>/srv/app/signals; left=10" TERM
		left=600; while [ $((left -= 1)) -gt 0 ]; do sleep 0.1; done'
	systemctl start app
	pgrep -x member
	assert_stops_cleanly
	assert_equal "$(<signals)" TERM
}

@test "pg-adopt --from under @system-service names the filter, and does not die of SIGSYS" {
	run -125 systemd-run -qP -p SystemCallFilter=@system-service pg-adopt --from 1 --check
	assert_output --partial 'add SystemCallFilter=pidfd_getfd'
}

@test "pg-adopt --from under Yama names Yama and a remedy" {
	as_plain=(setpriv --reuid plain --regid plain --init-groups)
	spawn "${as_plain[@]}" pg-adopt -l 3000 reply poll hello
	await serves 3000 hello
	run "${as_plain[@]}" pg-adopt --from "$pid" true
	kill "$pid"
	assert_failure 125
	assert_output --regexp 'Yama.*kernel.yama.ptrace_scope'
}
