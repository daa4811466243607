#!/usr/bin/env bats
# The parsers, --help, the manuals and the completions say the same.

load ../lib/common

tools=(pg-adopt pg-destroy pg-handoff pg-shell-guard pg-status)

manual() {
	mandoc -T ascii -O width=999 "$TOP/man/$1.1" | sed 's/.\x08//g'
}

long_options() {
	grep -oE -e '--[a-z][a-z-]+' | sort -u | xargs
}

# The tool's own table, and those of the library that it names.
parser_tables() {
	cat "$TOP/cmd/$1"/*.c
	! grep -q selector_options "$TOP/cmd/$1"/*.c || cat "$TOP/common/select/selector.c"
	! grep -q socket_options "$TOP/cmd/$1"/*.c || cat "$TOP/common/net/sockopts.c"
	cat "$TOP/common/cli.c"
}

parsed() {
	parser_tables "$1" | tr -s ' \t\n' ' ' | grep -oE "\{ ('.'|[A-Z_]+), \"[a-z-]+\", (NULL|\"[^\"]*\"), \"" |
		sed -E "s/^\{ '(.)', /-\1 /; s/\"([a-z-]+)\".*/--\1/"
}

start_shell() {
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
	term_await '^ready\$'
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

completions_work() {
	shell=$1
	start_job 'web-server' 'member hold'
	start_job 'odd$(touch ran)' 'member hold'
	start_shell "$shell"
	for tool in "${tools[@]}"; do
		completed "$tool --" >screen
		assert_equal "$(sed -E 's/(\t| -- ).*//' screen | long_options)" "$(parsed "$tool" | long_options)"
	done
	completes 'pg-destroy web' web-server
	completes 'pg-status od' touch
	completes 'pg-destroy --signal WIN' WINCH
	completes 'pg-shell-guard -s WIN' WINCH
	completes 'pg-status -o pid,lis' pid,listen
	completes 'pg-adopt --export ser' server-starter
	completes 'pg-shell-guard -t 5 pg-hand' pg-handoff
	[ ! -e ran ]
}

@test "every option is in its parser, its --help and its manual, and the reverse" {
	for tool in "${tools[@]}"; do
		expected=$(parsed "$tool" | grep -oE -e '-+[A-Za-z][a-z-]*' | sort -u | xargs)
		[[ $expected == *--version*-h* || $expected == *-h*--version* ]]
		assert_equal "$("$tool" --help | sed -nE 's/^  ((-.),|   ) (--[a-z-]+).*/\2 \3/p' | grep -oE '[^ ]+' | sort -u | xargs)" "$expected"
		assert_equal "$(grep '^\.It Fl' "$TOP/man/$tool.1" | grep -oE 'Fl [^ ]+' | sed 's/Fl /-/' | sort -u | xargs)" "$expected"
	done
}

@test "bash completes every option, live jobs, signals and columns" {
	completions_work bash
}

@test "so does zsh" {
	completions_work zsh
}

@test "so does fish" {
	completions_work fish
}

# documented TOOL WORD...
documented() {
	local word text
	text=$(manual "$1")
	[ $# -gt 1 ]
	for word in "${@:2}"; do
		grep -qw -e "$word" <<<"$text" || fail "$1.1 does not mention $word" || return
	done
}

@test "every JSON field, variable and column is in the manuals" {
	local -A shared=([pg - shell - guard]='stop tree' [pg - destroy]='stop tree' [pg - adopt]='inherit export')
	for tool in "${tools[@]}"; do
		read -ra more <<<"${shared[$tool]:-}"
		more=("${more[@]/#/$TOP/common/}")
		mapfile -t words < <(cat "$TOP/cmd/$tool"/*.c "${more[@]/%/.c}" | tr -s ' \t\n' ' ' |
			grep -oP 'json, "\K[a-z_]+(?=")|"\K[A-Z]+(_[A-Z]+)+(?==?")' | sort -u)
		documented "$tool" "${words[@]}"
	done
	mapfile -t words < <(pg-status -o nothing 2>&1 | sed 's/.* //' | tr ',[:upper:]' '\n[:lower:]')
	documented pg-status "${words[@]}"
	assert_equal "$(pg-status --help | sed -n '/^Columns:/,/^$/p' | grep -ow '[a-z]*' | xargs)" "${words[*]}"
}

@test "every exit status is in the manuals" {
	for tool in "${tools[@]}"; do
		sources=("$TOP/cmd/$tool"/*.c)
		! grep -q exec_command "${sources[@]}" || sources+=("$TOP/common/exec.c")
		mapfile -t names < <(grep -howE 'EXIT_[A-Z_]+' "${sources[@]}" | sort -u)
		for name in "${names[@]}"; do
			code=$(sed -n "s/^\t$name = \([0-9]*\),/\1/p" "$TOP/common/cli.h")
			[[ -z $code || $tool:$name == pg-status:EXIT_REFUSED ]] ||
				sed -n '/^\.Sh EXIT STATUS/,/^\.Sh EX[A]/p' "$TOP/man/$tool.1" | grep -qx ".It $code" ||
				fail "$tool.1 does not have $code"
		done
	done
}

@test "--help fits 80 columns, and --version has the one version" {
	for tool in "${tools[@]}"; do
		(($("$tool" --help | wc -L) <= 80))
		assert_equal "$("$tool" --version)" "$tool (pg-tools) $(cut -s -d '"' -f 2 "$TOP/common/version.h")"
	done
}
