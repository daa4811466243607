#!/usr/bin/env bats
# Redis, which must be alone with its data, under --exclusive and under load.

load ../lib/common
load ../lib/handoff
load ../lib/lanes

spoil() {
	spoil_configuration "$1"
}

count_in_redis() {
	serve --exclusive --settle 0 -g 10s "$@" redis-server extra.conf --port 8080 --dir "$PWD" --save 3600 1 --logfile /dev/null
	load_on 8080 -l 'INCR n'
}

assert_nothing_lost() {
	assert_no_request_lost
	sed -i 's/[:\r]//g' bodies
	assert_counted
}

@test "redis is swapped with no failed request and no lost write" {
	count_in_redis
	for _ in 1 2 3; do
		swap 0 committed
		more_load
	done
	assert_nothing_lost
	assert_stops
}

@test "clients of redis wait while a release that crashes is replaced by the last one" {
	count_in_redis
	release bad crash
	swap 3 'generation 2 exited with status 1'
	assert_nothing_lost
}

@test "clients of redis wait while a release that hangs is replaced by the last one" {
	count_in_redis --ready-timeout 3s
	release bad hang
	swap 3 'not ready'
	assert_nothing_lost
}
