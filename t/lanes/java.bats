#!/usr/bin/env bats
# Java's own HTTP server, unmodified and under load.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

start_time=6s

setup_file() {
	javac -d "$BATS_FILE_TMPDIR" "$TOP/t/lanes/app/App.java"
	export CLASSPATH=$BATS_FILE_TMPDIR
}

@test "Java is swapped with no failed request" {
	swaps_unnoticed java App
}

@test "no user meets a release for Java that crashes" {
	crash_is_unnoticed java App
}

@test "no user meets a release for Java that hangs" {
	hang_is_unnoticed java App
}

@test "no user meets a release for Java that answers with an error" {
	error_is_unnoticed java App
}
