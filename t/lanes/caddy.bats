#!/usr/bin/env bats
# Caddy, which sets SO_REUSEPORT for itself and has a second port, under load.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

spoil() {
	case $1 in
	crash) echo nonsense >extra.conf ;;
	hang) rm extra.conf && mkfifo extra.conf ;;
	500) echo 'respond 500' >extra.conf ;;
	esac
}

@test "Caddy is swapped with no failed request" {
	swaps_unnoticed caddy run
}

@test "no user meets a release for Caddy that crashes" {
	crash_is_unnoticed caddy run
}

@test "no user meets a release for Caddy that hangs" {
	hang_is_unnoticed caddy run
}

@test "no user meets a release for Caddy that answers with an error" {
	error_is_unnoticed caddy run
}
