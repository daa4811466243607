#!/usr/bin/env bats
# Caddy, which sets SO_REUSEPORT for itself and has a second port, under load.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

spoil() {
	spoil_configuration "$1" 'respond 500'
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
