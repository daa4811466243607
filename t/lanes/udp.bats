#!/usr/bin/env bats
# Python's UDP server, unmodified and under load.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

address=udp:8080 last_seen=probe
health=(--ready 'exec:timeout 1 client get udp:8080')

@test "a UDP server is swapped with no failed request" {
	swaps_unnoticed /usr/bin/python3 udp.py
}

@test "no user meets a release for a UDP server that crashes" {
	crash_is_unnoticed /usr/bin/python3 udp.py
}

@test "no user meets a release for a UDP server that hangs" {
	hang_is_unnoticed /usr/bin/python3 udp.py
}

@test "no user meets a release for a UDP server that answers with an error" {
	error_is_unnoticed /usr/bin/python3 udp.py
}
