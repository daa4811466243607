#!/usr/bin/env bats
# The examples in pg-shell-guard.1, run as they are printed.

load ../lib/common

# Prints a recipe, for an installation in this directory.
installed_recipe() {
	make -s -C "$TOP" install BUILD="$BUILD" -o all PREFIX="$PWD/prefix" >/dev/null
	recipe "$1" | sed "s|/usr/local|$PWD/prefix|"
}

@test "the recipe for a stack dump shows where a test hung" {
	printf '%s\n' 'import time' 'def test_that_hangs(): time.sleep(300)' 'test_that_hangs()' >tests.py
	ulimit -c 0
	run -124 sh -c "$(recipe stack-dump | sed s/10m/3s/)"
	assert_output --partial 'line 2 in test_that_hangs'
}

@test "the recipe for a server that daemonizes keeps it until the script ends" {
	spawn sh -ec "$(recipe daemon); sleep 2.5; redis-cli ping >answer" >log 2>&1
	reap "$pid"
	assert_equal "$status $(<answer)" '0 PONG'
	await_clean
}

@test "the recipe for --spare leaves a working ssh-agent" {
	printf '%s\n' '#!/bin/sh' 'ssh-agent -t 60 -a "$PWD/agent" >variables' >deploy
	chmod +x deploy
	run -0 sh -c "$(recipe spare)" 3>&-
	eval "$(<variables)"
	run -1 ssh-add -l
	kill "$SSH_AGENT_PID"
	assert_output 'The agent has no identities.'
}

@test "the recipe for make's SHELL passes on its flags, and leaks nothing" {
	installed_recipe make-shell >Makefile
	echo 'all: ; member daemon >leak; false | true' >>Makefile
	run -2 make -s
	assert_gone "$(await_line leak)"
}

@test "the recipe for npm's script-shell leaks nothing" {
	installed_recipe npm-shell >.npmrc
	echo '{ "scripts": { "test": "member daemon >leak" } }' >package.json
	HOME=$PWD run -0 npm test --offline --no-update-notifier
	assert_output --partial "left running: member daemon ($(<leak))"
	assert_clean
}
