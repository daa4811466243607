# Completion for all of pg-tools.  The options are read from --help.
# shellcheck shell=bash

# Offers each line of stdin.  A job's name may hold anything, so none is expanded.
_pg_tools_offer() {
	local word
	while IFS= read -r word; do
		printf -v word %q "${1:-}$word"
		word=${word//\\,/,}
		[[ $word != "$cur"* ]] || COMPREPLY+=("$word")
	done
}

_pg_tools_value() {
	case $1 in
	SIG) _signals ;;
	FILE | PATH) _filedir ;;
	DIR) _filedir -d ;;
	PID* | PGID | SID) _pids ;;
	PATTERN) _pg_tools_offer < <(ps -eo comm=) ;;
	USER*) _pg_tools_offer < <(compgen -u) ;;
	VAR) _pg_tools_offer < <(compgen -e) ;;
	DIALECT) _pg_tools_offer < <(printf '%s\n' nginx server-starter stdin) ;;
	MODE) _pg_tools_offer < <(printf '%s\n' auto notify http: fd: exec: delay:) ;;
	COLUMNS) _pg_tools_offer "${cur%"${cur##*[,+]}"}" < <(sed -n '/^Columns:/,/^$/p' <<<"$help" | grep -ow '[a-z]*') ;;
	esac
	# The words in lower case, as in PID|none, stand for themselves.
	_pg_tools_offer < <(grep -owE '[a-z][a-z-]*' <<<"$1")
}

_pg_tools() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword split help short long value i
	local -A takes=()
	_init_completion -s || return
	help=$("$1" --help 2>/dev/null)
	while IFS=, read -r short long value; do
		takes[${short:-$long}]=$value takes[$long]=$value
	done < <(sed -nE 's/^  ((-.),|   ) (--[a-z-]+) ([^ ]*).*/\2,\3,\4/p' <<<"$help")

	if [[ $prev && ${takes[$prev]:-} ]]; then
		_pg_tools_value "${takes[$prev]}"
		return
	fi
	# From its first operand on, a wrapper's line is the command's.
	for ((i = 1; i <= COMP_CWORD; i++)); do
		[[ $help == *COMMAND* ]] || break
		if [[ ${COMP_WORDS[i]} != -* || ${COMP_WORDS[i - 1]} == -- ]]; then
			_command_offset "$i"
			return
		fi
		[[ ! ${takes[${COMP_WORDS[i]}]:-} ]] || ((i++))
		while [[ ${COMP_WORDS[i]:-} == [=:] || ${COMP_WORDS[i + 1]:-} == [=:] ]]; do ((i++)); done
	done
	if [[ $cur == -* ]]; then
		_pg_tools_offer < <(printf '%s\n' "${!takes[@]}" | grep -e '^--')
	else
		_pg_tools_offer < <(pg-status -H -o name -u "$EUID" 2>/dev/null | grep -vx '[-?]')
	fi
}

complete -F _pg_tools pg-adopt pg-destroy pg-handoff pg-shell-guard pg-status
