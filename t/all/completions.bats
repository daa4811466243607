#!/usr/bin/env bats
# The installed completions, in real shells.

load ../lib/common
load ../lib/surface

long_options() {
	grep -oE -e '--[a-z][a-z-]+' | sort -u | xargs
}

start_shell() {
	shell=$1
	make -s -C "$TOP" install BUILD="$BUILD" -o all PREFIX="$PWD/prefix" >/dev/null
	export HOME=$PWD XDG_DATA_DIRS=$PWD/prefix/share:/usr/share
	case $1 in
	bash)
		echo '. /usr/share/bash-completion/bash_completion; bind "set show-all-if-ambiguous on"; PS1="ready$ "' >.bashrc
		term_start bash -i
		;;
	zsh)
		echo 'fpath+=(~/prefix/share/zsh/site-functions); autoload compinit; compinit -uD; PS1="ready$ "' >.zshrc
		term_start zsh -di
		;;
	fish)
		mkdir -p .local/share/fish/generated_completions # or it reads every manual
		return
		;;
	esac
	# compinit reads a thousand files, which is slow on a busy machine.
	AWAIT_SECONDS=90 term_await '^ready\$'
}

# Prints what the shell shows after the line and a tab.
completed() {
	if [ "$shell" = fish ]; then
		fish -c 'complete -C $argv[1]' -- "$1"
		return
	fi
	term send-keys C-u \; send-keys -l "clear; echo \$((++turn))cleared" \; send-keys Enter
	term_await "^$((++turn))cleared"
	term clear-history \; send-keys -l -- "$1" \; send-keys Tab \; send-keys -l ' #end'
	term_await '#end'
	term_screen
}

completes() {
	completed "$1" >screen
	grep -qF -e "$2" screen || fail "'$1' gave no '$2': $(grep . screen)"
}

completes_options() {
	start_shell "$1"
	for tool in "${tools[@]}"; do
		completed "$tool --" >screen
		assert_equal "$(sed -E 's/(\t| -- ).*//' screen | long_options)" "$(options "$tool" | long_options)"
	done
}

completes_jobs() {
	start_job 'web-server' 'member hold'
	start_job 'odd$(touch ran)' 'member hold'
	start_shell "$1"
	completes 'pg-destroy web' web-server
	completes 'pg-status od' touch
	[ ! -e ran ]
}

completes_values() {
	mkdir release-one
	touch release-notes
	start_shell "$1"
	completes 'pg-destroy --signal WIN' WINCH
	completes 'pg-shell-guard -s WIN' WINCH
	completes 'pg-status -o pid,lis' pid,listen
	completes 'pg-adopt --export ser' server-starter
	completes 'pg-shell-guard --owner no' none
	completes 'pg-status --user roo' root
	completes 'pg-handoff --ready htt' http:
	completes 'pg-status --socket release-n' release-notes
	completes 'pg-handoff --chdir rel' release-one
	run -1 grep release-notes screen
	completes 'pg-shell-guard -t 5 pg-hand' pg-handoff
}

@test "bash completes every option" {
	completes_options bash
}

@test "bash completes the names of live jobs, and runs nothing that a name holds" {
	completes_jobs bash
}

@test "bash completes the values of options, and a wrapper's command" {
	completes_values bash
}

@test "zsh completes every option" {
	completes_options zsh
}

@test "zsh completes the names of live jobs, and runs nothing that a name holds" {
	completes_jobs zsh
}

@test "zsh completes the values of options, and a wrapper's command" {
	completes_values zsh
}

@test "fish completes every option" {
	completes_options fish
}

@test "fish completes the names of live jobs, and runs nothing that a name holds" {
	completes_jobs fish
}

@test "fish completes the values of options, and a wrapper's command" {
	completes_values fish
}
