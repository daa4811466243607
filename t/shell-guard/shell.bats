#!/usr/bin/env bats
# The guard in the place of a shell.

load ../lib/common

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir links
	for shell in sh bash dash zsh; do
		ln -s "$BUILD/bin/pg-shell-guard" "links/$shell"
	done
}

@test "called by a shell's name, the guard runs that shell in a job" {
	for shell in sh bash dash zsh; do
		run -0 "links/$shell" -eu -c 'readlink /proc/$$/exe; echo "$0 $1 ${#PG_JOB}"' zero --help
		assert_output "$(readlink -f "$(command -v "$shell")")"$'\nzero --help 12'
	done
}

@test "called as a shell with no arguments, it reads a script and leaves nothing" {
	run -3 links/bash <<<'member daemon >out; exit 3'
	assert_gone "$(await_line out)"
	assert_output --partial 'pg-shell-guard: stopping'
}

@test "a harness's -lc and -ic reach the shell" {
	HOME=$PWD run -0 --separate-stderr links/bash -lc 'shopt -q login_shell'
	HOME=$PWD run -0 --separate-stderr links/bash -ic '[[ $- == *i* ]]'
}

@test "called as a login shell, it runs one" {
	HOME=$PWD run -0 bash -c 'exec -a -bash links/bash -c "shopt -q login_shell && [ \$PG_JOB ]"'
}

@test "with its links first on PATH, the guard still finds the real shell" {
	mkdir copy
	cp "$BUILD/bin/pg-shell-guard" copy/bash
	run -0 env PATH="$PWD/copy:$PWD/links:$PATH" timeout 20 bash -c 'cat /proc/$PPID/comm'
	assert_output --regexp '^pg:'
}

one_shell_recipe() {
	printf '%s\n' .ONESHELL: all: $'\t@echo one' $'\t@echo two \\' $'\t-three' $'\t -@ echo four' >Makefile
	run -0 make -s SHELL="$1"
	assert_output "$(make -s)"
	assert_line 'two -three'
}

@test "under .ONESHELL, inner @ lines work with the guard as SHELL" {
	one_shell_recipe pg-shell-guard
}

@test "under .ONESHELL, inner @ lines work with a link as SHELL" {
	one_shell_recipe links/bash
}

@test "a script that is not from make keeps its leading signs" {
	run -0 pg-shell-guard -c $'cat <<END\n- item\nEND'
	assert_output '- item'
}

@test "under .ONESHELL, inner @ lines work when make itself is in a job" {
	printf '%s\n' .ONESHELL: all: $'\t@echo one' $'\t@echo two' >Makefile
	run -0 pg-shell-guard make -s SHELL=pg-shell-guard
	assert_output $'one\ntwo'
}

# script_from_recipe SHELL RECIPE [WRAPPER]: the script is in $S, or in a file.
script_from_recipe() {
	printf 'all:\n\t%s\n' "$2" >Makefile
	run -0 "${@:3}" make -s SHELL="$1"
	assert_output $'  - a\n@x'
}

@test "a script that a recipe reads from a file keeps its leading signs" {
	printf 'cat <<END\n  - a\n@x\nEND' >script
	script_from_recipe bash 'pg-shell-guard -c "$$(<script)"'
	script_from_recipe zsh 'pg-shell-guard -c "$$(<script)"'
}

@test "a script that a recipe takes from a variable keeps its leading signs" {
	export S=$'cat <<END\n  - a\n@x\nEND'
	script_from_recipe bash 'pg-shell-guard -c "$$S"'
	script_from_recipe bash 'pg-shell-guard -c "$$S"' pg-shell-guard
	script_from_recipe dash 'exec pg-shell-guard -c "$$S"'
}
