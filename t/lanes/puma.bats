#!/usr/bin/env bats
# Puma, unmodified and under load.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

start_time=6s

@test "Puma is swapped with no failed request" {
	swaps_unnoticed puma -p 8080
}

@test "no user meets a release for Puma that crashes" {
	crash_is_unnoticed puma -p 8080
}

@test "no user meets a release for Puma that hangs" {
	hang_is_unnoticed puma -p 8080
}

@test "no user meets a release for Puma that answers with an error" {
	error_is_unnoticed puma -p 8080
}
