#!/usr/bin/env bats
# nginx, binding its own ports and under load.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

spoil() {
	case $1 in
	crash) echo 'nonsense;' ;;
	hang) echo 'limit_rate 1;' ;;
	500) echo 'return 500;' ;;
	esac >extra.conf
}

@test "nginx is swapped with no failed request" {
	swaps_unnoticed nginx -p . -c nginx.conf
}

@test "no user meets a release for nginx that crashes" {
	crash_is_unnoticed nginx -p . -c nginx.conf
}

@test "no user meets a release for nginx that hangs" {
	hang_is_unnoticed nginx -p . -c nginx.conf
}

@test "no user meets a release for nginx that answers with an error" {
	error_is_unnoticed nginx -p . -c nginx.conf
}
