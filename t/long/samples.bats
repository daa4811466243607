#!/usr/bin/env bats
# Seeded samples of the long tests; "make soak" runs them whole.

load ../lib/common

# A sanitizer's runtime dies of the faults that are meant for the program.
# bats test_tags=unsanitized
@test "failing system calls leak nothing and prove nothing false" {
	need_namespaces
	for sample in run:12 timeout:20 status:40 adopt:10 destroy_job:30 destroy_tree:50 destroy_port:100 swap:60 swap_client:30; do
		run -0 "$TOP/t/long/faults" "${sample%:*}" "${sample#*:}" 3>&-
	done
}

# bats test_tags=unsanitized
@test "failing system calls send no user to the wrong lane" {
	need_namespaces
	for scenario in lanes lanes_udp lanes_exclusive lanes_given; do
		run -0 "$TOP/t/long/faults" $scenario 150 3>&-
	done
}

@test "a party to a swap may be killed or frozen in any phase" {
	need_namespaces
	for kind in plain exclusive cooperative lanes; do
		run -0 "$TOP/t/long/crashes" $kind 16 2 3>&-
	done
}
