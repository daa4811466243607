#!/usr/bin/env bats
# A hint fits its cause.

load ../lib/common
load ../lib/handoff

binds_for_itself='import socket, sys
try:
    socket.create_server(("127.0.0.1", 8080))
except OSError:
    sys.exit(int(sys.argv[1]))'

@test "a successor that exits 1 gets no advice about sockets, since its predecessor took them" {
	next_runs "$good"
	start_handoff -l 8080 sh next
	next_runs 'exit 1'
	run -3 ask --swap
	refute_output --partial 'in use'
}

@test "a server that exits 1 after it has served gets no advice about sockets" {
	run -1 pg-handoff -S ctl -l 8080 --ready delay:0 sh -c 'until grep -qs ^serving state; do pg-handoff -S ctl --query >state; done; exit 1'
	refute_output --partial 'in use'
}

@test "a server that fails with no socket given gets no advice about sockets" {
	run -1 pg-handoff sh -c 'exit 1'
	refute_output --partial 'in use'
}

@test "a server that binds the address of an inherited socket is told of descriptor 3" {
	run -2 pg-adopt -l 8080 pg-handoff /usr/bin/python3 -c "$binds_for_itself" 2
	assert_output --partial 'must take its socket from descriptor 3'
}

@test "a server that binds the address of -l is told to leave -l out, whatever its status" {
	for code in 1 2 98; do
		run -$code pg-handoff -l 8080 /usr/bin/python3 -c "$binds_for_itself" $code
		assert_output --partial 'leave -l out'
	done
}
