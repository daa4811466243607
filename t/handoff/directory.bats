#!/usr/bin/env bats
# "committed" means that the new release serves, however pg-handoff was started.

load ../lib/common
load ../lib/handoff

# Starts pg-handoff as systemd or sudo would: in a directory, with no $PWD for it.
start_in() {
	spawn env -C "$1" -u PWD pg-handoff -S "$PWD/ctl" -l 8080 --settle 0 "${@:2}" 2>log
	await_state serving
}

assert_deploys() {
	release "$1"
	ask --swap
	await drained
	serves 8080 "$1 $1"
}

# bats test_tags=core
@test "-C is looked up afresh for each generation" {
	release one
	start_handoff -l 8080 --settle 0 -C current ./server
	serves 8080 'one one'
	assert_deploys two
}

@test "-C with a directory that is not there is refused at the start" {
	assert_error 125 nowhere pg-handoff -l 8080 -C nowhere true
}

# bats test_tags=core
@test "with no PWD, the link that names the working directory is followed, and the log says so" {
	release one
	start_in current ./server
	await_text "$PWD/current" log
	assert_deploys two
	assert_deploys three
}

@test "a PWD that names another directory is not believed" {
	release one
	spawn env -C current PWD=/ pg-handoff -S "$PWD/ctl" -l 8080 --settle 0 ./server 2>log
	await_state serving
	assert_deploys two
}

@test "a PWD with its links resolved, as sh -c sets it, does not hide the link" {
	release one
	spawn env -C current -u PWD sh -c 'exec pg-handoff -S "$0" -l 8080 --settle 0 ./server' "$PWD/ctl" 2>log
	await_state serving
	assert_deploys two
}

@test "the link is found from a directory inside the release" {
	for name in two one; do
		release $name 'exec reply poll "$(pwd -P)"'
		mkdir releases/$name/web
	done
	start_in current/web ../server
	ln -sfn releases/two current
	ask --swap
	await drained
	serves 8080 "$PWD/releases/two/web"
}

@test "a link that stands beside the releases is found" {
	release two
	release one
	rm current
	ln -s one releases/live
	start_in releases/live ./server
	ln -sfn two releases/live
	ask --swap
	await drained
	serves 8080 'two two'
}

@test "two links to the working directory that move together are followed" {
	release one
	ln -s current also
	start_in current ./server
	assert_deploys two
}

@test "two links to the working directory that part ways refuse the swap, and name -C" {
	release one
	ln -s releases/one stable
	start_in current ./server
	release two
	assert_error 4 -C ask --swap
	serves 8080 'one one'
	assert_equal "$(query generation)" 1
}

@test "-C with a release's own folder stays there, though a link names it" {
	release one
	start_handoff -l 8080 --settle 0 -C releases/one ./server
	release two
	ask --swap
	await drained
	serves 8080 'one one'
}

@test "a swap works after the release that pg-handoff started in has been deleted" {
	release one
	start_in current ./server
	assert_deploys two
	rm -r releases/one
	assert_deploys three
}

@test "--swap and --query show the real directory and program" {
	release one
	start_in current ./server
	release two
	for request in --swap --query; do
		run -0 ask $request -J
		assert_json ".directory == \"$PWD/releases/two\" and .program == \"$PWD/releases/two/server\""
		run -0 ask $request
		assert_output --partial "$PWD/releases/two"
	done
}

@test "a swap that is rolled back shows the directory that still serves" {
	release one
	start_in current ./server
	release bad 'exit 1'
	run -3 ask --swap -J
	assert_json ".directory == \"$PWD/releases/one\""
}

@test "started by sudo, it deploys through the link" {
	sudo -n true 2>/dev/null || skip "needs to run sudo"
	release one
	spawn env -C current sudo env "PATH=$PATH" pg-handoff -S "$PWD/ctl" -l 8080 --settle 0 ./server 2>log
	await_state serving
	assert_deploys two
}

@test "started by start-stop-daemon, it deploys through the link" {
	release one
	start-stop-daemon --start --background --chdir "$PWD/current" --pidfile "$PWD/pid" \
		--startas "$BUILD/bin/pg-handoff" -- -S "$PWD/ctl" -l 8080 --settle 0 ./server 3>&-
	await_state serving
	assert_deploys two
}
