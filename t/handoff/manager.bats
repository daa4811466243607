#!/usr/bin/env bats
# What pg-handoff tells a service manager.

load ../lib/common
load ../lib/handoff

@test "a service manager is told of readiness only when there is some" {
	spawn /usr/bin/python3 -c 'import socket
manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
manager.bind("manager")
manager.recv(99)
print(open("log").read())' >told
	manager=$pid
	await test -S manager
	next_runs 'exec sleep 300'
	NOTIFY_SOCKET=$PWD/manager start_handoff -l 8080 --settle 0 --ready-timeout 1s sh next
	next_runs "$good"
	ask --swap
	wait "$manager"
	grep -q 'generation 2 .* is serving' told
}
