#!/usr/bin/env bats
# Node.js, unmodified and under load.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

start_time=6s

@test "npm start is swapped with no failed request" {
	swaps_unnoticed npm start
}

@test "no user meets a release for npm start that crashes" {
	crash_is_unnoticed npm start
}

@test "no user meets a release for npm start that hangs" {
	hang_is_unnoticed npm start
}

@test "no user meets a release for npm start that answers with an error" {
	error_is_unnoticed npm start
}

@test "node's cluster is swapped with no failed request" {
	swaps_unnoticed node cluster.js
}

@test "no user meets a release for node's cluster that crashes" {
	crash_is_unnoticed node cluster.js
}

@test "no user meets a release for node's cluster that hangs" {
	hang_is_unnoticed node cluster.js
}

@test "no user meets a release for node's cluster that answers with an error" {
	error_is_unnoticed node cluster.js
}
