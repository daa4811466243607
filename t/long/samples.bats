#!/usr/bin/env bats
# Seeded samples of the long tests; "make soak" runs them whole.

load ../lib/common

# sweep SCENARIO:ONE-IN...  A sanitizer's runtime would die of these faults.
sweep() {
	need_namespaces
	for sample; do
		run -0 "$TOP/t/long/faults" "${sample%:*}" "${sample#*:}" 3>&-
	done
}

# bats test_tags=unsanitized
@test "failing system calls make the guard leak nothing" {
	sweep run:20 timeout:30
}

# bats test_tags=unsanitized
@test "failing system calls make pg-status, pg-destroy and pg-adopt claim nothing false" {
	sweep status:40 adopt:10 destroy_job:30 destroy_tree:50 destroy_port:100
}

# bats test_tags=unsanitized
@test "failing system calls make a swap claim nothing false" {
	sweep swap:250 swap_client:30
}

# bats test_tags=unsanitized
@test "failing system calls send no user to the wrong TCP lane" {
	sweep lanes:400 lanes_exclusive:400
}

# bats test_tags=unsanitized
@test "failing system calls send no user to the wrong lane of UDP or of -l" {
	sweep lanes_udp:400 lanes_given:400
}

@test "a party to a swap may be killed or frozen in any phase" {
	need_namespaces
	for kind in plain exclusive cooperative lanes; do
		run -0 "$TOP/t/long/crashes" $kind 16 2 3>&-
	done
}
