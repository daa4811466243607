#!/usr/bin/env bats
# pg-destroy --port and --socket, among the services of a real systemd.

load ../lib/common

teardown() {
	systemctl stop web.service user@1000.service 2>/dev/null || true
	systemctl reset-failed
}

# service_start [OPTION...] COMMAND...: it prints the pid of its listener.
service_start() {
	systemd-run -q --unit web -p "WorkingDirectory=$PWD" -p "StandardOutput=file:$PWD/out" "$@"
	member=$(await_line out)
}

as_plain() {
	setpriv --reuid plain --regid plain --init-groups env XDG_RUNTIME_DIR=/run/user/1000 "$@"
}

@test "--port refuses the main process of a service, which its pid still stops" {
	service_start -p Restart=always pg-adopt -l 3000 member hold
	assert_error 4 "main process of web.service; stop that with systemctl, or give the pid $member" pg-destroy --port 3000
	assert_alive "$member"
	pg-destroy -q "$member"
	assert_gone "$member"
}

@test "--socket refuses the main process of a forking service" {
	service_start -p Type=forking pg-adopt -l unix:web.sock member daemon
	assert_error 4 'main process of web.service' pg-destroy --socket web.sock
	assert_alive "$member"
}

@test "--port stops a server that a service has left behind, as a CI runner does" {
	service_start sh -c 'pg-adopt -l 3000 member daemon; exec sleep 300'
	pg-destroy -q --port 3000
	assert_gone "$member"
	systemctl -q is-active web
}

@test "--port fails if systemd restarts the wrapper of the listener" {
	service_start -p Restart=always -p RestartSec=2s sh -c 'pg-adopt -l 3000 member hold; exit 1'
	run -3 pg-destroy --port 3000
	assert_line --regexp '^port 3000: .*holds the port'
}

@test "--port refuses a user's service manager, and the main process of a user's service" {
	systemctl start user@1000.service
	manager=$(systemctl show -P MainPID user@1000.service)
	as_plain systemd-run -q --user --unit web pg-adopt -l 3000 member hold
	as_plain systemd-run -q --user --unit idle --socket-property ListenStream=127.0.0.1:3001 sleep 300
	await pg-status -q --port 3000
	assert_error 4 'main process of web.service' as_plain pg-destroy --port 3000
	assert_error 4 "systemd ($manager) of user@1000.service: its tree reaches into another cgroup" as_plain pg-destroy --port 3001
	assert_alive "$manager"
	as_plain systemctl -q --user is-active web
}
