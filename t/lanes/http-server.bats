#!/usr/bin/env bats
# Python's http.server, unmodified and under load.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

last_seen='404 from /up'

spoil() {
	case $1 in
	crash) echo 'raise ImportError' >socketserver.py ;;
	hang) rm up && mkfifo up ;;
	500) rm up ;; # this server has no way to say 500
	esac
}

@test "http.server is swapped with no failed request" {
	swaps_unnoticed /usr/bin/python3 -m http.server 8080
}

@test "no user meets a release for http.server that crashes" {
	crash_is_unnoticed /usr/bin/python3 -m http.server 8080
}

@test "no user meets a release for http.server that hangs" {
	hang_is_unnoticed /usr/bin/python3 -m http.server 8080
}

@test "no user meets a release for http.server that answers with an error" {
	error_is_unnoticed /usr/bin/python3 -m http.server 8080
}
