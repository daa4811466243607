#!/usr/bin/env bats
# A static Go program, unmodified and under load.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

setup_file() {
	CGO_ENABLED=0 GOCACHE=$BUILD/go-cache go build -o "$BATS_FILE_TMPDIR/app" "$TOP/t/lanes/app/app.go"
	PATH=$BATS_FILE_TMPDIR:$PATH
}

@test "a static Go program is swapped with no failed request" {
	swaps_unnoticed app :8080
}

@test "no user meets a release for a static Go program that crashes" {
	crash_is_unnoticed app :8080
}

@test "no user meets a release for a static Go program that hangs" {
	hang_is_unnoticed app :8080
}

@test "no user meets a release for a static Go program that answers with an error" {
	error_is_unnoticed app :8080
}

@test "with no health check, a Go release that listens and then hangs is rolled back" {
	health=()
	hang_is_unnoticed app :8080
}

@test "an exec: probe is not answered by the incumbent of a Go release that hangs" {
	health=(--ready 'exec:curl -fsm 1 http://127.0.0.1:8080/up')
	hang_is_unnoticed app :8080
}
