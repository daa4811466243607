#!/usr/bin/env bats
# Release folders behind a symbolic link.

load ../lib/common
load ../lib/handoff

# bats test_tags=core
@test "flipping a symbolic link deploys the program and the directory" {
	release one
	in_current start_handoff -l 8080 --settle 0 ./server
	serves 8080 'one one'
	release two
	ask --swap
	await drained
	serves 8080 'two two'
}

@test "a swap to a link that leads nowhere is rolled back" {
	release one
	in_current start_handoff -l 8080 --settle 0 ./server
	ln -sfn nowhere current
	assert_error 3 'cannot enter' ask --swap
	serves 8080 'one one'
}

@test "a request may name a program that --allow matches, and later swaps run it too" {
	release two
	release one
	start_handoff -l 8080 --settle 0 --allow "$PWD/releases/*/server" current/server
	ask --swap releases/two/server
	ask --swap
	assert_equal "$(query generation) $(query program)" "3 $PWD/releases/two/server"
}

@test "--allow goes by the real path, and its star matches no slash" {
	release one
	start_handoff -l 8080 --settle 0 --allow "$PWD/releases/*/server" current/server
	mkdir -p releases/link releases/deep/er
	ln -s /bin/true releases/link/server
	cp releases/one/server releases/deep/er
	for program in /bin/true releases/link/server releases/deep/er/server; do
		assert_error 4 'matches no --allow' ask --swap $program
	done
}

@test "a request cannot change the program's arguments" {
	assert_error 2 'never changes the arguments' ask --swap /bin/true -x
}
